-- Browsers that are logged in, and one-time links that log one in. No secret is kept, only hashes.
CREATE TABLE logins (
  secret_hash TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  -- The operator's token at the time, so that rotating or revoking it ends the login.
  token_hash TEXT NOT NULL,
  -- On the monotonic clock, which started at the wall time `boot`.
  deadline REAL NOT NULL,
  boot REAL NOT NULL
) STRICT, WITHOUT ROWID;

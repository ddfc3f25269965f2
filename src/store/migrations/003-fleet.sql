-- The keys of agents that may come through the upstream broker. They hold only while the password
-- that they were issued with does, so rotating or revoking that ends them too.
CREATE TABLE upstream_keys (
  agent TEXT PRIMARY KEY,
  secret_hash TEXT NOT NULL,
  public_key TEXT NOT NULL,
  sealed_key BLOB NOT NULL
) STRICT;

-- Roles: one row for each agent, hosted or remote. `role` is a Role as JSON.
CREATE TABLE roles (
  id TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  secret_hash TEXT,
  revoked INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Routes: which agents answer for a capability tag.
CREATE TABLE routes (
  capability TEXT NOT NULL,
  agent TEXT NOT NULL,
  PRIMARY KEY (capability, agent)
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  goal TEXT NOT NULL,
  conventions TEXT NOT NULL,
  members TEXT NOT NULL
) STRICT;

-- A session's newest key seals; older ones still open what they sealed.
CREATE TABLE session_keys (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL,
  wrapped BLOB NOT NULL
) STRICT;

CREATE TABLE operators (
  name TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  secret_hash TEXT NOT NULL UNIQUE,
  revoked INTEGER NOT NULL DEFAULT 0
) STRICT;

-- `sealed` holds the whole envelope as it is delivered. `parent` is the message that caused it.
CREATE TABLE messages (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  sender TEXT NOT NULL,
  version INTEGER NOT NULL,
  recipient TEXT NOT NULL,
  session TEXT NOT NULL,
  task TEXT,
  parent INTEGER,
  final INTEGER NOT NULL,
  at INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX messages_by_id ON messages (id, sender, version);
CREATE INDEX messages_by_session ON messages (session);
-- `task` is null for a message that opens a task of its own, which keeps most rows out of these.
CREATE INDEX messages_by_task ON messages (task) WHERE task IS NOT NULL;
CREATE INDEX messages_by_parent ON messages (parent) WHERE parent IS NOT NULL;

-- What a remote agent has not acknowledged yet, by priority and then in order.
CREATE TABLE deliveries (
  agent TEXT NOT NULL,
  rank INTEGER NOT NULL,
  position INTEGER NOT NULL,
  message INTEGER NOT NULL,
  PRIMARY KEY (agent, rank, position)
) STRICT, WITHOUT ROWID;

-- Requests to hosted agents that have no final answer yet.
CREATE TABLE open_requests (message INTEGER PRIMARY KEY) STRICT;

-- The loop guard's count for each task.
CREATE TABLE conversations (
  session TEXT NOT NULL,
  task TEXT NOT NULL,
  state TEXT NOT NULL,
  exchanges INTEGER NOT NULL,
  agents TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (session, task)
) STRICT, WITHOUT ROWID;

-- What waits for a person across restarts.
CREATE TABLE inbox (
  id TEXT PRIMARY KEY,
  sealed BLOB NOT NULL
) STRICT;

CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  terms TEXT NOT NULL,
  revoked INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Places and zones that an admin saved from the page.
CREATE TABLE site (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (kind, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
  seq INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  kind TEXT NOT NULL,
  actor TEXT NOT NULL,
  task TEXT,
  detail TEXT NOT NULL,
  hash TEXT NOT NULL
) STRICT;

-- The last audit row that retention removed, signed. At most one.
CREATE TABLE audit_anchor (
  seq INTEGER NOT NULL,
  hash TEXT NOT NULL,
  signature TEXT NOT NULL
) STRICT;

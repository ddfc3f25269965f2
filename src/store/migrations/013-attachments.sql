-- Files that are too large for an envelope, sealed with their session's key.
-- `bytes` is the sealed size, which counts against `agent`. `sealed` is last, so that a query of
-- the other columns reads none of its pages.
CREATE TABLE attachments (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL,
  agent TEXT NOT NULL,
  type TEXT NOT NULL,
  at INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX attachments_by_agent ON attachments (agent);

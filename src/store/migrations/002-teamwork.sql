-- Work in progress: workflow tasks, negotiations and model agents' turns. All three have one shape.
-- `agent` is who began it, `task` is the router's task, and `sealed` holds the whole state.
CREATE TABLE workflow_tasks (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  task TEXT NOT NULL,
  open INTEGER NOT NULL,
  at INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX workflow_tasks_open ON workflow_tasks (agent, task) WHERE open;

CREATE TABLE negotiations (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  task TEXT NOT NULL,
  open INTEGER NOT NULL,
  at INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX negotiations_open ON negotiations (agent, task) WHERE open;

CREATE TABLE turns (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  task TEXT NOT NULL,
  open INTEGER NOT NULL,
  at INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX turns_open ON turns (agent, task) WHERE open;

-- The private layer of context. It is sealed with the master key, never with a session's.
CREATE TABLE notes (
  agent TEXT NOT NULL,
  session TEXT NOT NULL,
  key TEXT NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (agent, session, key)
) STRICT;

CREATE TABLE documents (
  session TEXT NOT NULL,
  name TEXT NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (session, name)
) STRICT;

-- Every write as it arrived, so that a version which lost or was replaced can still be read.
CREATE TABLE document_writes (
  seq INTEGER PRIMARY KEY,
  session TEXT NOT NULL,
  name TEXT NOT NULL,
  at INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX document_writes_by_name ON document_writes (session, name);

-- `sealed` holds the request, and with it the owner's private preferences.
CREATE TABLE bookings (
  id TEXT PRIMARY KEY,
  resource TEXT NOT NULL,
  agent TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX bookings_by_end ON bookings (end);

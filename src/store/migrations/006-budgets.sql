-- The bytes that each agent holds of each kind of data. Messages are counted later, in batches.
CREATE TABLE usage (
  kind TEXT NOT NULL,
  agent TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  PRIMARY KEY (kind, agent)
) STRICT, WITHOUT ROWID;

-- The last message that `usage` has counted. Exactly one row.
CREATE TABLE message_tally (through INTEGER NOT NULL) STRICT;
INSERT INTO message_tally VALUES (0);

-- `account` is the agent whose share a message counts against, if that is not its sender.
ALTER TABLE messages ADD COLUMN account TEXT;

-- What is left of a message that went before its time, so that its id cannot act again.
CREATE TABLE spent_ids (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  sender TEXT NOT NULL,
  version INTEGER NOT NULL,
  final INTEGER NOT NULL,
  task TEXT,
  account TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX spent_ids_by_id ON spent_ids (id, sender);
CREATE INDEX spent_ids_by_task ON spent_ids (task) WHERE task IS NOT NULL;
CREATE INDEX spent_ids_by_account ON spent_ids (account);

-- The fields of a Delivery.
ALTER TABLE deliveries ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN account TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD COLUMN answer INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD COLUMN droppable INTEGER NOT NULL DEFAULT 0;
UPDATE deliveries SET session = messages.session, account = sender, bytes = length(sealed)
  FROM messages WHERE seq = message;
UPDATE deliveries SET account = agent, answer = 1, droppable = 1
  WHERE account IN (SELECT id FROM roles WHERE iif(json_valid(role), role ->> 'type', '') = 'service');
CREATE INDEX deliveries_answers ON deliveries (agent, position) WHERE answer;
CREATE INDEX deliveries_droppable ON deliveries (agent, account, position) WHERE droppable;

-- `agent` is the writer; for a document, the last one. It is empty where that was not recorded.
ALTER TABLE documents ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE document_writes ADD COLUMN agent TEXT NOT NULL DEFAULT '';
CREATE INDEX document_writes_by_agent ON document_writes (agent);

CREATE INDEX workflow_tasks_closed ON workflow_tasks (agent) WHERE NOT open;
CREATE INDEX negotiations_closed ON negotiations (agent) WHERE NOT open;
CREATE INDEX turns_closed ON turns (agent) WHERE NOT open;

INSERT INTO usage
  SELECT 'documents', agent, sum(length(sealed)) FROM documents GROUP BY agent
  UNION ALL SELECT 'document_writes', agent, sum(length(sealed)) FROM document_writes GROUP BY agent
  UNION ALL SELECT 'notes', agent, sum(length(sealed)) FROM notes GROUP BY agent
  UNION ALL SELECT 'workflow_tasks', agent, sum(length(sealed)) FROM workflow_tasks WHERE NOT open GROUP BY agent
  UNION ALL SELECT 'negotiations', agent, sum(length(sealed)) FROM negotiations WHERE NOT open GROUP BY agent
  UNION ALL SELECT 'turns', agent, sum(length(sealed)) FROM turns WHERE NOT open GROUP BY agent;

-- Rows at or before the anchor that retention spared form a chain of their own, between two hashes.
ALTER TABLE audit_anchor ADD COLUMN spared_from TEXT NOT NULL DEFAULT '';
ALTER TABLE audit_anchor ADD COLUMN spared_to TEXT NOT NULL DEFAULT '';
ALTER TABLE audit_anchor ADD COLUMN spared_rows INTEGER NOT NULL DEFAULT 0;

-- A copy of each sealed value that did not open. `what` says in words where it was.
CREATE TABLE damaged_rows (
  digest TEXT PRIMARY KEY,
  what TEXT NOT NULL,
  at INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;

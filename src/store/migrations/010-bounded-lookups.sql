-- Looking for what is old must not read all that is kept.
CREATE INDEX document_writes_by_age ON document_writes (at);
CREATE INDEX workflow_tasks_by_age ON workflow_tasks (at) WHERE NOT open;
CREATE INDEX negotiations_by_age ON negotiations (at) WHERE NOT open;
CREATE INDEX turns_by_age ON turns (at) WHERE NOT open;

-- Pruning asks which of a few messages are undelivered, which must not read all the mail that waits.
CREATE INDEX deliveries_by_message ON deliveries (message);

-- An agent that goes on in a task must not read all that it has said there.
DROP INDEX spent_ids_by_task;
CREATE INDEX spent_ids_by_task ON spent_ids (task, sender) WHERE task IS NOT NULL;

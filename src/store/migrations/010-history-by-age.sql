-- Looking for what is old must not read all that is kept.
CREATE INDEX document_writes_by_age ON document_writes (at);
CREATE INDEX workflow_tasks_by_age ON workflow_tasks (at) WHERE NOT open;
CREATE INDEX negotiations_by_age ON negotiations (at) WHERE NOT open;
CREATE INDEX turns_by_age ON turns (at) WHERE NOT open;

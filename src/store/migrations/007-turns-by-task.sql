-- An agent that is asked anew looks up its earlier turn, which must not read all that have ended.
CREATE INDEX turns_by_task ON turns (task);

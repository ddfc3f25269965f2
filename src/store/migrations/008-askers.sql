-- Each chain that has spoken to an agent, or to "*", in a task. `seq` is its latest message there.
CREATE TABLE askers (
  seq INTEGER PRIMARY KEY,
  task TEXT NOT NULL,
  recipient TEXT NOT NULL,
  session TEXT NOT NULL,
  chain TEXT NOT NULL,
  UNIQUE (task, recipient, session, chain)
) STRICT;

-- A row lasts as long as its message or that message's spent id, so their budgets bound it too.
CREATE TRIGGER askers_go_with_message AFTER DELETE ON messages WHEN old.task IS NOT NULL BEGIN
  DELETE FROM askers WHERE seq = old.seq AND NOT EXISTS (SELECT 1 FROM spent_ids WHERE seq = old.seq);
END;
CREATE TRIGGER askers_go_with_spent_id AFTER DELETE ON spent_ids WHEN old.task IS NOT NULL BEGIN
  DELETE FROM askers WHERE seq = old.seq;
END;

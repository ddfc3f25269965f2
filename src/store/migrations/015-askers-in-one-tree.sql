-- With one key in place of two, noting an asker changes one page of the file.
DROP TRIGGER askers_go_with_message;
DROP TRIGGER askers_go_with_spent_id;
ALTER TABLE askers RENAME TO askers_by_seq;

CREATE TABLE askers (
  seq INTEGER NOT NULL,
  task TEXT NOT NULL,
  recipient TEXT NOT NULL,
  session TEXT NOT NULL,
  chain TEXT NOT NULL,
  PRIMARY KEY (task, recipient, session, chain)
) STRICT, WITHOUT ROWID;
INSERT INTO askers SELECT * FROM askers_by_seq;
DROP TABLE askers_by_seq;

CREATE TRIGGER askers_go_with_message AFTER DELETE ON messages WHEN old.task IS NOT NULL BEGIN
  DELETE FROM askers WHERE task = old.task AND recipient = old.recipient AND seq = old.seq
    AND NOT EXISTS (SELECT 1 FROM spent_ids WHERE seq = old.seq);
END;
CREATE TRIGGER askers_go_with_spent_id AFTER DELETE ON spent_ids WHEN old.task IS NOT NULL BEGIN
  DELETE FROM askers WHERE task = old.task AND seq = old.seq;
END;

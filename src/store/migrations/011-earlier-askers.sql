-- The messages up to `through` were stored before `askers` was kept, and have yet to be read into it.
CREATE TABLE askers_backlog (through INTEGER NOT NULL) STRICT;
INSERT INTO askers_backlog SELECT seq FROM messages ORDER BY seq DESC LIMIT 1;

-- Null where that was not recorded, and the message may then have gone to anyone.
ALTER TABLE spent_ids ADD COLUMN recipient TEXT;

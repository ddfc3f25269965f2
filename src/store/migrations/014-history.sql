-- One line for each job, jog, trip to the charger and stop. `ended` is null while it is open.
-- `people` is a JSON list of names that the audit log holds too; all that anyone wrote is in `sealed`.
-- Once it has ended, `bytes` count against `account`'s share of `budget`.
CREATE TABLE history (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  at INTEGER NOT NULL,
  ended INTEGER,
  outcome TEXT NOT NULL,
  people TEXT NOT NULL,
  task TEXT,
  budget TEXT NOT NULL,
  account TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX history_open ON history (seq) WHERE ended IS NULL;
CREATE INDEX history_by_share ON history (budget, account);
CREATE INDEX history_by_task ON history (task) WHERE task IS NOT NULL;

-- The audit rows up to `through` are older than the history, and have yet to be read into it. A
-- line that is made from them takes its first row's number, so new lines are numbered above those.
CREATE TABLE history_backlog (through INTEGER NOT NULL) STRICT;
INSERT INTO history_backlog SELECT seq FROM audit ORDER BY seq DESC LIMIT 1;
INSERT INTO sqlite_sequence SELECT 'history', through FROM history_backlog;

-- The seconds round an incident: JSON, gzipped and then sealed. Each `kind` has its own share.
CREATE TABLE replays (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  at INTEGER NOT NULL,
  seconds REAL NOT NULL,
  kind TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX replays_by_kind ON replays (kind);

-- The lines of the history that each replay belongs to.
CREATE TABLE replay_lines (
  line TEXT NOT NULL,
  replay INTEGER NOT NULL,
  PRIMARY KEY (line, replay)
) STRICT, WITHOUT ROWID;
CREATE INDEX replay_lines_by_replay ON replay_lines (replay);

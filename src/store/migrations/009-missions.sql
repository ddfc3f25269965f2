-- Requests that wait for a device. The one with the lowest `rank` is next.
-- `age` is how old the request was on arrival, in ms, which a grant goes by.
CREATE TABLE queue (
  message INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  rank REAL NOT NULL,
  at INTEGER NOT NULL,
  age REAL
) STRICT;

-- One run of a mission. `listing` is the little that a list shows, and `sealed` is the rest.
-- `bytes` counts its calls too, against `agent`. It is `open` until it has its final.
CREATE TABLE missions (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  agent TEXT NOT NULL,
  open INTEGER NOT NULL,
  resumable INTEGER NOT NULL,
  paused INTEGER NOT NULL,
  at INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  listing BLOB NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX missions_by_agent ON missions (agent);
CREATE INDEX missions_open ON missions (seq) WHERE open;
CREATE INDEX missions_paused ON missions (seq) WHERE paused;

CREATE TABLE mission_calls (
  mission TEXT NOT NULL,
  number INTEGER NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (mission, number)
) STRICT;

-- The standing rule for charging. It has a row while the rule is on.
-- `under_way` is still set after a trip to the charger that was cut off.
CREATE TABLE charging_rule (
  operator TEXT NOT NULL,
  under_way INTEGER NOT NULL
) STRICT;

-- A JSON list of the zones that a mission's grants confined it to.
ALTER TABLE missions ADD COLUMN zones TEXT NOT NULL DEFAULT '[]';

-- The newest deliveries, with one row for each commit. `list` is a JSON array of rows of `deliveries`,
-- where they move to unless they are acknowledged soon.
CREATE TABLE recent_deliveries (list TEXT NOT NULL) STRICT;

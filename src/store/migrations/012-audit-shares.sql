-- The rows at or before the anchor that retention has kept, each in one agent's share of one budget.
CREATE TABLE audit_kept (
  seq INTEGER PRIMARY KEY,
  budget TEXT NOT NULL,
  account TEXT NOT NULL
) STRICT;
CREATE INDEX audit_kept_by_share ON audit_kept (budget, account);
CREATE INDEX audit_kept_spared ON audit_kept (seq) WHERE budget = 'spared_audit';

-- The rows of each share form a chain of their own. `shares` holds the two ends of each.
ALTER TABLE audit_anchor ADD COLUMN shares TEXT NOT NULL DEFAULT '';

-- What was spared so far is one chain, on nobody's account.
UPDATE audit_anchor SET shares = spared_from || ' ' || spared_to WHERE spared_from || spared_to != '';
INSERT INTO audit_kept SELECT seq, 'spared_audit', '' FROM audit WHERE seq <= (SELECT seq FROM audit_anchor);
INSERT INTO usage
  SELECT budget, account, sum(130 + length(kind) + length(actor) + length(coalesce(task, '')) + length(detail))
  FROM audit_kept JOIN audit USING (seq) GROUP BY budget, account;
ALTER TABLE audit_anchor DROP COLUMN spared_from;
ALTER TABLE audit_anchor DROP COLUMN spared_to;
ALTER TABLE audit_anchor DROP COLUMN spared_rows;

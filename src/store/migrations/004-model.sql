-- What each agent has used of a model, by UTC day.
CREATE TABLE model_usage (
  day TEXT NOT NULL,
  agent TEXT NOT NULL,
  requests INTEGER NOT NULL,
  prompt_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  PRIMARY KEY (day, agent)
) STRICT, WITHOUT ROWID;

ALTER TABLE approvals ADD COLUMN set_id TEXT NOT NULL DEFAULT ''; -- the approval that this one is a member of, or ''
CREATE INDEX approvals_by_set ON approvals (set_id) WHERE set_id <> '';

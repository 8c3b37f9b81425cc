ALTER TABLE approvals ADD COLUMN deed TEXT NOT NULL DEFAULT ''; -- '' for a batch of several calls
CREATE INDEX rejections_by_deed ON approvals (agent, deed, decided_at) WHERE status = 'rejected';

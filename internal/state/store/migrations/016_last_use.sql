ALTER TABLE tokens ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN used_from TEXT NOT NULL DEFAULT '';
CREATE INDEX approvals_by_last_event ON approvals ((CASE WHEN decided_at > 0 THEN decided_at ELSE created_at END));

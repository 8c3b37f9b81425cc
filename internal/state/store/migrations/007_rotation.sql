ALTER TABLE signing_keys ADD COLUMN retired_at BIGINT NOT NULL DEFAULT 0; -- 0 for the one that signs
ALTER TABLE tokens ADD COLUMN key_id TEXT NOT NULL DEFAULT '';
UPDATE tokens SET key_id = COALESCE((SELECT MAX(id) FROM signing_keys), '');

-- A connection is a token whose person_id is not 0.
ALTER TABLE tokens ADD COLUMN site TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN person_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN person_login TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN client_id TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN client_name TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN client_host TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN resource TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN nonce_hash TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN generation BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN rotations TEXT NOT NULL DEFAULT '[]'; -- a JSON array of times
ALTER TABLE tokens ADD COLUMN refreshed_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN former_key_id TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN former_key_until BIGINT NOT NULL DEFAULT 0;

CREATE INDEX tokens_by_person ON tokens (site, person_id) WHERE person_id <> 0;

CREATE TABLE client_assertions (
	id         TEXT PRIMARY KEY,
	expires_at BIGINT NOT NULL
);

CREATE TABLE person_credentials (
	id        TEXT PRIMARY KEY, -- the application password's app_id
	site      TEXT NOT NULL,
	user_id   BIGINT NOT NULL,  -- 0 for a password that a browser has brought, which is never put to use
	delete_at BIGINT NOT NULL,  -- 0 while in use, and then when to try deleting it in WordPress
	tries     INTEGER NOT NULL,
	sealed    BYTEA NOT NULL
);
CREATE UNIQUE INDEX credentials_in_use ON person_credentials (site, user_id) WHERE delete_at = 0;
CREATE TABLE person_sessions (
	hash       TEXT PRIMARY KEY,
	site       TEXT NOT NULL,
	user_id    BIGINT NOT NULL,
	login      TEXT NOT NULL,
	expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_person ON person_sessions (site, user_id);
CREATE TABLE spent_attempts (
	id         TEXT PRIMARY KEY,
	expires_at BIGINT NOT NULL
);

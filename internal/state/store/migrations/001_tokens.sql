CREATE TABLE installation (
	singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
	id        TEXT NOT NULL
);
CREATE TABLE signing_keys (
	id         TEXT PRIMARY KEY,
	sealed     BYTEA NOT NULL,
	created_at BIGINT NOT NULL
);
CREATE TABLE tokens (
	id          TEXT PRIMARY KEY,
	agent       TEXT NOT NULL,
	label       TEXT NOT NULL,
	narrowed_to TEXT, -- a JSON array of capabilities; NULL when not narrowed
	issued_at   BIGINT NOT NULL,
	expires_at  BIGINT NOT NULL,
	revoked_at  BIGINT
);
CREATE INDEX tokens_by_expiry ON tokens (expires_at);
CREATE TABLE revisions (
	subject  TEXT PRIMARY KEY,
	revision TEXT NOT NULL
);
INSERT INTO revisions (subject, revision) VALUES ('tokens', '');
CREATE TABLE results (
	id          TEXT PRIMARY KEY,
	fingerprint TEXT NOT NULL,
	sealed      BYTEA NOT NULL,
	expires_at  BIGINT NOT NULL
);
CREATE INDEX results_by_expiry ON results (expires_at);

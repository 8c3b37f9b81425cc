CREATE TABLE console_keys (
	hash       TEXT PRIMARY KEY,
	kind       TEXT NOT NULL, -- 'link' or 'session'
	operator   TEXT NOT NULL,
	expires_at BIGINT NOT NULL
);
CREATE TABLE console_undos (
	id         TEXT PRIMARY KEY,
	stage      TEXT NOT NULL,
	done       INTEGER NOT NULL,
	alive_at   BIGINT NOT NULL,
	expires_at BIGINT NOT NULL,
	sealed     BYTEA NOT NULL
);
CREATE TABLE tallies (
	width      BIGINT NOT NULL,
	starts_at  BIGINT NOT NULL,
	agent      TEXT NOT NULL,
	decision   TEXT NOT NULL,
	calls      BIGINT NOT NULL,
	expires_at BIGINT NOT NULL,
	PRIMARY KEY (width, starts_at, agent, decision)
);
CREATE INDEX tallies_by_expiry ON tallies (expires_at);
CREATE TABLE tallied_files (
	name  TEXT PRIMARY KEY,
	bytes BIGINT NOT NULL
);

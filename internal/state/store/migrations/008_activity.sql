CREATE TABLE activity (
	id         TEXT PRIMARY KEY,
	at_nanos   BIGINT NOT NULL, -- as exact as the audit log, whose pages end at a time
	agent      TEXT NOT NULL,
	decision   TEXT NOT NULL,
	expires_at BIGINT NOT NULL,
	sealed     BYTEA NOT NULL
);
CREATE INDEX activity_by_time ON activity (at_nanos);
CREATE INDEX activity_by_expiry ON activity (expires_at);

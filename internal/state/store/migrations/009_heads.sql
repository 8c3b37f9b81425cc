CREATE TABLE audit_heads (
	chain       TEXT PRIMARY KEY,
	directory   TEXT NOT NULL, -- the text of its file audit-id
	seq         BIGINT NOT NULL,
	mac         TEXT NOT NULL,
	recorded_at BIGINT NOT NULL,
	signature   TEXT NOT NULL
);
CREATE INDEX audit_heads_by_time ON audit_heads (recorded_at);

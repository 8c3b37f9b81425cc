CREATE TABLE certificate_files (
	path        TEXT PRIMARY KEY,
	sealed      BYTEA NOT NULL,
	modified_at BIGINT NOT NULL
);

CREATE TABLE uncounted_writes (
	site      TEXT NOT NULL,
	agent     TEXT NOT NULL,
	publishes BIGINT NOT NULL -- 1 or 0
);

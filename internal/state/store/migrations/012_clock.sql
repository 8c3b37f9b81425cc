CREATE TABLE clock (
	singleton  INTEGER PRIMARY KEY CHECK (singleton = 1),
	trusted_at BIGINT NOT NULL,
	doubts     INTEGER NOT NULL -- readings since then, all of them too far ahead
);

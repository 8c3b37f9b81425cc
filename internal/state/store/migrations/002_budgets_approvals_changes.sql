CREATE TABLE suspensions (
	agent        TEXT PRIMARY KEY,
	suspended_by TEXT NOT NULL,
	reason       TEXT NOT NULL,
	suspended_at BIGINT NOT NULL
);
CREATE TABLE spends (
	id         TEXT NOT NULL,
	agent      TEXT NOT NULL,
	capability TEXT NOT NULL, -- '' for the budget of all writes
	spent_at   BIGINT NOT NULL,
	expires_at BIGINT NOT NULL,
	PRIMARY KEY (id, capability)
);
CREATE INDEX spends_by_budget ON spends (agent, capability, spent_at);
CREATE TABLE approvals (
	id            TEXT PRIMARY KEY,
	agent         TEXT NOT NULL,
	fingerprint   TEXT NOT NULL,
	status        TEXT NOT NULL,
	created_at    BIGINT NOT NULL,
	expires_at    BIGINT NOT NULL,
	decided_at    BIGINT NOT NULL, -- 0 while pending
	decided_by    TEXT NOT NULL,
	running_until BIGINT NOT NULL, -- renewed while the call runs
	forget_at     BIGINT NOT NULL,
	size          BIGINT NOT NULL,
	heading       BYTEA NOT NULL,
	held          BYTEA NOT NULL,
	outcome       BYTEA
);
CREATE INDEX approvals_by_call ON approvals (agent, fingerprint, created_at);
CREATE INDEX approvals_by_status ON approvals (status, created_at);
CREATE INDEX approvals_by_time ON approvals (created_at);
CREATE TABLE held_chunks (
	approval   TEXT NOT NULL,
	file       INTEGER NOT NULL,
	chunk      INTEGER NOT NULL,
	created_at BIGINT NOT NULL,
	sealed     BYTEA NOT NULL,
	PRIMARY KEY (approval, file, chunk)
);
CREATE TABLE changes (
	id         TEXT PRIMARY KEY, -- ids sort by time
	agent      TEXT NOT NULL,
	expires_at BIGINT NOT NULL,
	undone_at  BIGINT NOT NULL, -- 0 until it is undone
	undone_by  TEXT NOT NULL,
	heading    BYTEA NOT NULL,
	snapshots  BYTEA NOT NULL
);
CREATE INDEX changes_by_agent ON changes (agent, id);
CREATE INDEX changes_by_expiry ON changes (expires_at);

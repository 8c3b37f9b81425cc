CREATE TABLE outbox (
	webhook    TEXT NOT NULL, -- '' until the message is addressed
	id         TEXT NOT NULL, -- ids sort by time
	kind       TEXT NOT NULL,
	created_at BIGINT NOT NULL,
	due_at     BIGINT NOT NULL,
	failures   INTEGER NOT NULL,
	sealed     BYTEA NOT NULL,
	PRIMARY KEY (webhook, id)
);
CREATE INDEX outbox_by_due ON outbox (webhook, due_at);
CREATE INDEX outbox_by_age ON outbox (created_at);
CREATE TABLE outbox_leases (
	webhook TEXT PRIMARY KEY,
	holder  TEXT NOT NULL,
	free_at BIGINT NOT NULL -- when the lease, or a pause after it, ends
);

-- No table here grows with the tokens that an outside issuer makes: a row comes
-- from the configuration or from an operator's command.
CREATE TABLE outside_agents (
	agent         TEXT PRIMARY KEY,
	revoked_until BIGINT NOT NULL -- 0 until its tokens are revoked
);
CREATE TABLE outside_revocations (
	id         TEXT PRIMARY KEY,
	revoked_at BIGINT NOT NULL
);

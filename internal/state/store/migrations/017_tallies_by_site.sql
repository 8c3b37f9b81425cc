CREATE TABLE site_tallies (
	width      BIGINT NOT NULL,
	starts_at  BIGINT NOT NULL,
	site       TEXT NOT NULL,
	agent      TEXT NOT NULL,
	decision   TEXT NOT NULL,
	calls      BIGINT NOT NULL,
	expires_at BIGINT NOT NULL,
	PRIMARY KEY (width, starts_at, site, agent, decision)
);
INSERT INTO site_tallies SELECT width, starts_at, '', agent, decision, calls, expires_at FROM tallies;
DROP TABLE tallies;
ALTER TABLE site_tallies RENAME TO tallies;
CREATE INDEX tallies_by_expiry ON tallies (expires_at);

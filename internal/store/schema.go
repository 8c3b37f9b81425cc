package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations lists the schema's history: version n is the first n entries.
// Add to the end, and never edit an entry that has been released.
func migrations() []string {
	return []string{`
		CREATE TABLE installation (
			singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
			id        TEXT NOT NULL
		);
		CREATE TABLE signing_keys (
			id         TEXT PRIMARY KEY,
			sealed     BYTEA NOT NULL,
			created_at BIGINT NOT NULL
		);
		CREATE TABLE tokens (
			id          TEXT PRIMARY KEY,
			agent       TEXT NOT NULL,
			label       TEXT NOT NULL,
			narrowed_to TEXT, -- a JSON array of capabilities; NULL when not narrowed
			issued_at   BIGINT NOT NULL,
			expires_at  BIGINT NOT NULL,
			revoked_at  BIGINT
		);
		CREATE INDEX tokens_by_expiry ON tokens (expires_at);
		CREATE TABLE revisions (
			subject  TEXT PRIMARY KEY,
			revision TEXT NOT NULL
		);
		INSERT INTO revisions (subject, revision) VALUES ('tokens', '');
		CREATE TABLE results (
			id          TEXT PRIMARY KEY,
			fingerprint TEXT NOT NULL,
			sealed      BYTEA NOT NULL,
			expires_at  BIGINT NOT NULL
		);
		CREATE INDEX results_by_expiry ON results (expires_at);`, `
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
		CREATE INDEX changes_by_expiry ON changes (expires_at);`,
		outboxSchema,
		consoleSchema,
		outsideSchema,
		certificatesSchema,
		rotationSchema,
		activitySchema,
		chainsSchema,
		uncountedSchema,
		deedSchema,
		clockSchema,
	}
}

// migrate applies the missing steps, all or none.
func (s *Store) migrate(ctx context.Context, steps []string) error {
	// The usual case takes no write lock. A new database fails here, and any other fault comes again below.
	if version, err := schemaVersion(ctx, s.db, len(steps)); err == nil && version == len(steps) {
		return nil
	}
	return s.writeOn(ctx, s.patient, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY)`); err != nil {
			return err
		}
		// Another process may have migrated while this one waited for the lock.
		version, err := schemaVersion(ctx, tx, len(steps))
		if err != nil {
			return err
		}
		for _, step := range steps[version:] {
			version++
			if _, err := tx.ExecContext(ctx, s.engine.translate(step)); err != nil {
				return fmt.Errorf("migrate to schema version %d: %w", version, err)
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO schema_versions (version) VALUES ($1)`, version); err != nil {
				return err
			}
		}
		return nil
	})
}

func schemaVersion(ctx context.Context, q querier, newestKnown int) (int, error) {
	var version int
	if err := q.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM schema_versions WHERE version > 0`).Scan(&version); err != nil {
		return 0, err
	}
	if version > newestKnown {
		return 0, fmt.Errorf("it has schema version %d, and this release knows versions up to %d: "+
			"run the newer release that wrote it, or restore a backup from before the upgrade", version, newestKnown)
	}
	return version, nil
}

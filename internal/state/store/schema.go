package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations lists the schema's history: version n is the first n files.
// Add one at the end, and never edit one that has been released.
func migrations() (steps []string) {
	files, _ := migrationFiles.ReadDir("migrations") // What is embedded can be read.
	for _, file := range files {
		step, _ := migrationFiles.ReadFile("migrations/" + file.Name())
		steps = append(steps, string(step))
	}
	return steps
}

// migrate applies the missing steps, all or none.
func (s *Store) migrate(ctx context.Context, steps []string) error {
	// The usual case takes no write lock. A new database fails here, and any other fault comes again below.
	if version, err := schemaVersion(ctx, s.db, len(steps)); err == nil && version == len(steps) {
		return nil
	}
	return s.writeOn(ctx, s.migrations, func(tx *sql.Tx) error {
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

package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"
)

// Use is when a token was last presented, and from which address.
type Use struct {
	At   time.Time
	From string
}

// NoteUses keeps each token's use unless a later one is known. It passes over the ids that are not this installation's.
func (s *Store) NoteUses(ctx context.Context, uses map[string]Use) error {
	if len(uses) == 0 {
		return nil
	}
	return failedTo("note the tokens' last use", s.write(ctx, func(tx *sql.Tx) error {
		for _, id := range slices.Sorted(maps.Keys(uses)) {
			_, err := tx.ExecContext(ctx, `UPDATE tokens SET used_at = $2, used_from = $3 WHERE id = $1 AND used_at <= $2`, id, uses[id].At.UnixMilli(), uses[id].From)
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

// Uses returns the last use of each token that has one, by id.
func (s *Store) Uses(ctx context.Context) (map[string]Use, error) {
	uses, err := collectMap(ctx, s.db, func(id *string, use *Use) []any {
		return []any{id, millis{&use.At}, &use.From}
	}, `SELECT id, used_at, used_from FROM tokens WHERE used_at > 0`)
	return uses, failedTo("read the tokens' last use", err)
}

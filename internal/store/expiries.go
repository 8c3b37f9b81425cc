package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// FirstExpiries gives each agent's first expiry after since, among its unrevoked
// tokens that were issued for longer than lifetime.
func (s *Store) FirstExpiries(ctx context.Context, since time.Time, lifetime time.Duration) (map[string]time.Time, error) {
	expiries := map[string]time.Time{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var agent string
		var millis int64
		err := rows.Scan(&agent, &millis)
		expiries[agent] = fromMillis(millis)
		return err
	}, `SELECT agent, MIN(expires_at) FROM tokens WHERE revoked_at IS NULL AND expires_at > $1 AND expires_at - issued_at > $2 GROUP BY agent`,
		since.UnixMilli(), lifetime.Milliseconds())
	if err != nil {
		return nil, fmt.Errorf("read tokens' expiry: %w", err)
	}
	return expiries, nil
}

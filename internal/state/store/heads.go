package store

import (
	"context"
	"database/sql"
	"time"
)

// mostHeads bounds the table, to which every command that records anything adds a row.
const mostHeads = 10_000

// Head is the row that says how far a chain of the audit log had come.
type Head struct {
	Chain, Directory string
	Seq              uint64
	MAC              string
	Time             time.Time
	Signature        string
}

// KeepHead stores a chain's head. A new chain displaces the one that has gone longest without a record, if there is no room.
func (s *Store) KeepHead(ctx context.Context, h Head) error {
	row := []any{h.Chain, h.Directory, h.Seq, h.MAC, h.Time.UnixMilli(), h.Signature}
	known, err := s.exec(ctx, `UPDATE audit_heads SET directory = $2, seq = $3, mac = $4, recorded_at = $5, signature = $6 WHERE chain = $1`, row...)
	if known || err != nil {
		return err
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO audit_heads (chain, directory, seq, mac, recorded_at, signature)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, row...)
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM audit_heads WHERE recorded_at <=
				(SELECT recorded_at FROM audit_heads ORDER BY recorded_at DESC LIMIT 1 OFFSET $1)`, mostHeads)
		}
		return err
	})
}

// Heads returns the head of every chain, of every replica.
func (s *Store) Heads(ctx context.Context) ([]Head, error) {
	heads, err := collect(ctx, s.db, func(h *Head) []any {
		return []any{&h.Chain, &h.Directory, &h.Seq, &h.MAC, millis{&h.Time}, &h.Signature}
	}, `SELECT chain, directory, seq, mac, recorded_at, signature FROM audit_heads ORDER BY chain`)
	return heads, failedTo("read the audit log's heads", err)
}

// ForgetHead removes a chain's head.
func (s *Store) ForgetHead(ctx context.Context, chain string) error {
	return s.run(ctx, `DELETE FROM audit_heads WHERE chain = $1`, chain)
}

// ForgetExpired removes what is kept about the audit files that retention has removed. Heads
// no newer than through go whichever replica's they are, since that one may be gone for good.
func (s *Store) ForgetExpired(ctx context.Context, files []string, through time.Time) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for _, name := range files {
			if _, err := tx.ExecContext(ctx, `DELETE FROM tallied_files WHERE name = $1`, name); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM audit_heads WHERE recorded_at <= $1`, toMillis(through))
		return err
	})
}

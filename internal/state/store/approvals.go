package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Approval is a held call's row. Heading, and the held call and outcome beside it, are sealed.
// The only statuses that the store gives a meaning are "pending" and "rejected".
type Approval struct {
	ID, Agent, Fingerprint, Status, DecidedBy string
	// Meaning is equal for calls that would do the same. It is searched by, and never read back. Its column is named deed.
	Meaning string
	// Set is the id of the approval that this one is a member of, or "".
	Set string
	// The zero time is stored as 0.
	CreatedAt, ExpiresAt, DecidedAt, RunningUntil time.Time
	Heading                                       []byte
}

// SmallApproval is the size in bytes up to which an approval that never ran is kept whole.
const SmallApproval = 64 << 10

const approvalColumns = `id, agent, fingerprint, status, decided_by, created_at, expires_at, decided_at, running_until, heading, set_id`

// AddApproval stores a pending approval if admit, which sees the number and the
// size of the agent's pending ones, returns nil. If the same call is pending
// or running already, it returns that one's id instead. Any members that it has come to expire with it.
func (s *Store) AddApproval(ctx context.Context, a Approval, held []byte, size int64, forgetAt time.Time, admit func(count int, size int64) error) (id string, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		const same = `SELECT id FROM approvals WHERE agent = $1 AND fingerprint = $3 AND (status = 'pending' AND expires_at > $2 OR running_until > $2)`
		now := a.CreatedAt.UnixMilli()
		if err := tx.QueryRowContext(ctx, same, a.Agent, now, a.Fingerprint).Scan(&id); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		count, total, err := pendingLoad(ctx, tx, a.Agent, a.CreatedAt)
		if err != nil {
			return err
		}
		if err := admit(count, total); err != nil {
			return err
		}
		id = a.ID
		_, err = tx.ExecContext(ctx, `INSERT INTO approvals (`+approvalColumns+`, held, size, forget_at, deed) VALUES ($1, $2, $3, 'pending', '', $4, $5, 0, 0, $6, $7, $8, $9, $10, $11)`,
			a.ID, a.Agent, a.Fingerprint, now, a.ExpiresAt.UnixMilli(), a.Heading, a.Set, held, size, forgetAt.UnixMilli(), a.Meaning)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE approvals SET expires_at = $2, forget_at = $3 WHERE `+ofSet, a.ID, a.ExpiresAt.UnixMilli(), forgetAt.UnixMilli())
		return err
	})
	return id, err
}

// PendingLoad returns the number and the size of an agent's pending approvals. A member adds only to the size.
func (s *Store) PendingLoad(ctx context.Context, agent string, now time.Time) (count int, size int64, err error) {
	return pendingLoad(ctx, s.db, agent, now)
}

func pendingLoad(ctx context.Context, q querier, agent string, now time.Time) (count int, size int64, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(CASE WHEN set_id = '' THEN 1 END), COALESCE(SUM(size), 0) FROM approvals WHERE status = 'pending' AND agent = $1 AND expires_at > $2`,
		agent, now.UnixMilli()).Scan(&count, &size)
	return count, size, err
}

const decideApproval = `UPDATE approvals SET status = $2, decided_by = $3, decided_at = $4, running_until = $5, outcome = $6
	WHERE id = $1 AND status = 'pending' AND expires_at > $4`

// DecideApproval moves an approval out of pending, and reports false if it had left already or has expired.
func (s *Store) DecideApproval(ctx context.Context, id, status, by string, now, runningUntil time.Time, outcome []byte) (bool, error) {
	return s.exec(ctx, decideApproval, id, status, by, now.UnixMilli(), toMillis(runningUntil), outcome)
}

// RenewApproval says that an approval's call is still running.
func (s *Store) RenewApproval(ctx context.Context, id string, runningUntil time.Time) error {
	return s.run(ctx, `UPDATE approvals SET running_until = $2 WHERE id = $1 AND running_until > 0`, id, runningUntil.UnixMilli())
}

// FinishApproval stores the outcome of an approval's call.
func (s *Store) FinishApproval(ctx context.Context, id, status string, outcome []byte) error {
	return s.run(ctx, `UPDATE approvals SET status = $2, outcome = $3, running_until = 0 WHERE id = $1`, id, status, outcome)
}

// ReopenApproval makes a running approval pending again.
func (s *Store) ReopenApproval(ctx context.Context, id string) error {
	return s.run(ctx, `UPDATE approvals SET status = 'pending', decided_by = '', decided_at = 0, running_until = 0 WHERE id = $1 AND running_until > 0`, id)
}

// PostponeApproval notes why a pending approval has not run, and has it and its members expire no sooner than until.
func (s *Store) PostponeApproval(ctx context.Context, id string, outcome []byte, until time.Time) error {
	return s.run(ctx, `UPDATE approvals SET outcome = CASE WHEN id = $1 THEN $2 ELSE outcome END,
		forget_at = forget_at + CASE WHEN expires_at < $3 THEN $3 - expires_at ELSE 0 END,
		expires_at = CASE WHEN expires_at < $3 THEN $3 ELSE expires_at END
		WHERE id = $1 AND status = 'pending' OR `+ofSet, id, outcome, until.UnixMilli())
}

// Approval returns the approval with that id, or nil.
func (s *Store) Approval(ctx context.Context, id string) (*Approval, error) {
	return first(s.approvals(ctx, `WHERE id = $1`, id))
}

// LatestApproval returns the newest approval of an agent's call, or nil.
func (s *Store) LatestApproval(ctx context.Context, agent, fingerprint string) (*Approval, error) {
	return first(s.approvals(ctx, `WHERE agent = $1 AND fingerprint = $2 ORDER BY created_at DESC, decided_at LIMIT 1`, agent, fingerprint))
}

// Rejections returns the agent's approvals with that meaning which were rejected since a time, the last first.
func (s *Store) Rejections(ctx context.Context, agent, meaning string, since time.Time) ([]Approval, error) {
	return s.approvals(ctx, `WHERE agent = $1 AND deed = $2 AND status = 'rejected' AND decided_at >= $3 ORDER BY decided_at DESC`, agent, meaning, since.UnixMilli())
}

// PendingApprovals returns those that wait for a person, oldest first, without their members.
func (s *Store) PendingApprovals(ctx context.Context, now time.Time) ([]Approval, error) {
	return s.approvals(ctx, `WHERE status = 'pending' AND expires_at > $1 AND set_id = '' ORDER BY created_at, id`, now.UnixMilli())
}

// RecentApprovals returns the approvals that were last asked for or decided, without their members.
func (s *Store) RecentApprovals(ctx context.Context, limit int) ([]Approval, error) {
	return s.approvals(ctx, `WHERE set_id = '' ORDER BY CASE WHEN decided_at > 0 THEN decided_at ELSE created_at END DESC LIMIT $1`, limit)
}

func (s *Store) approvals(ctx context.Context, clauses string, args ...any) ([]Approval, error) {
	all, err := collect(ctx, s.prepared, func(a *Approval) []any {
		return []any{&a.ID, &a.Agent, &a.Fingerprint, &a.Status, &a.DecidedBy, millis{&a.CreatedAt}, millis{&a.ExpiresAt}, millis{&a.DecidedAt}, millis{&a.RunningUntil}, &a.Heading, &a.Set}
	}, `SELECT `+approvalColumns+` FROM approvals `+clauses, args...)
	return all, failedTo("read approvals", err)
}

// HeldCall returns an approval's sealed call.
func (s *Store) HeldCall(ctx context.Context, id string) (sealed []byte, err error) {
	return s.countedBlob(ctx, `held`, `approvals WHERE id = $1`, id)
}

// ReplaceHeldCall replaces the sealed call of an approval that has ended.
func (s *Store) ReplaceHeldCall(ctx context.Context, id string, sealed []byte) error {
	return s.run(ctx, `UPDATE approvals SET held = $2, size = $3 WHERE id = $1 AND status <> 'pending'`, id, sealed, len(sealed))
}

// ApprovalOutcome returns an approval's sealed outcome, which is nil until it has one.
func (s *Store) ApprovalOutcome(ctx context.Context, id string) (sealed []byte, err error) {
	return s.countedBlob(ctx, `outcome`, `approvals WHERE id = $1`, id)
}

// AddHeldChunk stores a piece of a held upload, ahead of its approval.
func (s *Store) AddHeldChunk(ctx context.Context, approval string, file, chunk int, now time.Time, sealed []byte) error {
	return s.run(ctx, `INSERT INTO held_chunks (approval, file, chunk, created_at, sealed) VALUES ($1, $2, $3, $4, $5)`, approval, file, chunk, now.UnixMilli(), sealed)
}

// HeldChunk returns a piece of a held upload.
func (s *Store) HeldChunk(ctx context.Context, approval string, file, chunk int) (sealed []byte, err error) {
	return s.blob(ctx, `SELECT sealed FROM held_chunks WHERE approval = $1 AND file = $2 AND chunk = $3`, approval, file, chunk)
}

// DeleteHeldChunks removes an approval's uploads.
func (s *Store) DeleteHeldChunks(ctx context.Context, approval string) error {
	return s.run(ctx, `DELETE FROM held_chunks WHERE approval = $1`, approval)
}

package approval

import (
	"context"
	"fmt"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/wprest"
)

// A running call renews its lease. One that has lapsed belongs to a process that died.
const (
	lease         = 3 * time.Second
	renewInterval = 500 * time.Millisecond
)

// Queue is the approvals of an installation.
type Queue struct {
	State *state.State
	Now   func() time.Time
}

// Hold stores a call, and reports false if the same call was pending already.
func (q *Queue) Hold(ctx context.Context, cfg *config.Config, agent, fingerprint, meaning string, heading Heading, held *Held) (a *Approval, isNew bool, err error) {
	return q.add(ctx, cfg, store.Approval{ID: NewID(), Agent: agent, Fingerprint: fingerprint, Meaning: meaning, Set: heading.Set}, heading, held)
}

func (q *Queue) add(ctx context.Context, cfg *config.Config, row store.Approval, heading Heading, held *Held) (a *Approval, isNew bool, err error) {
	row.CreatedAt = q.Now()
	row.ExpiresAt = row.CreatedAt.Add(cfg.Approvals.Expire)
	sealed, err := q.State.SealJSON("held "+row.ID, held)
	if err != nil {
		return nil, false, err
	}
	if row.Heading, err = q.State.SealJSON("heading "+row.ID, heading); err != nil {
		return nil, false, err
	}
	size := int64(len(sealed))
	if heading.IsSet() {
		size = 0 // Its members have found room, and must not be lost for want of room for their list.
	}
	for _, file := range held.Call.Files {
		size += file.Size
	}
	if size > cfg.Approvals.MaxSize {
		return nil, false, fmt.Errorf("%w: more than %d bytes (approvals.max_size)", ErrTooLarge, cfg.Approvals.MaxSize)
	}
	admit := q.admitting(cfg, size)
	var id string
	if err = q.storeFiles(ctx, row, held.Call.Files, admit); err == nil {
		id, err = q.State.Store.AddApproval(ctx, row, sealed, size, row.ExpiresAt.Add(max(cfg.Undo.Keep, cfg.Approvals.Remember)), admit)
	}
	isNew = err == nil && id == row.ID
	if !isNew && len(held.Call.Files) > 0 {
		q.dropFiles(ctx, row.ID)
	}
	if err != nil {
		return nil, false, err
	}
	a, err = q.Get(ctx, id)
	return a, isNew, err
}

// admitting returns the test of whether a call of that size can join an agent's pending ones, given their count and total size.
func (q *Queue) admitting(cfg *config.Config, size int64) func(count int, total int64) error {
	share := disk.SpaceOf(q.State.Dir).Share()
	return func(count int, total int64) error {
		switch {
		case count >= cfg.Approvals.MaxPending:
			return fmt.Errorf("%w: %d calls (approvals.max_pending)", ErrFull, count)
		case total+size > cfg.Approvals.MaxSize:
			return fmt.Errorf("%w: more than %d bytes (approvals.max_size)", ErrFull, cfg.Approvals.MaxSize)
		case !q.State.Replicated && total+size > share:
			return fmt.Errorf("%w: more than the gateway's disk has room for", ErrFull)
		}
		return nil
	}
}

// CheckRoom returns ErrFull if not even the smallest call of the agent's could be held now.
func (q *Queue) CheckRoom(ctx context.Context, cfg *config.Config, agent string) error {
	count, total, err := q.State.Store.PendingLoad(ctx, agent, q.Now())
	if err != nil {
		return err
	}
	return q.admitting(cfg, 1)(count, total)
}

// Get returns an approval, or ErrNotFound.
func (q *Queue) Get(ctx context.Context, id string) (*Approval, error) {
	row, err := q.State.Store.Approval(ctx, id)
	if err != nil {
		return nil, err
	} else if row == nil {
		return nil, ErrNotFound
	}
	return q.open(*row)
}

// Latest returns the newest approval of an agent's call, or nil.
func (q *Queue) Latest(ctx context.Context, agent, fingerprint string) (*Approval, error) {
	row, err := q.State.Store.LatestApproval(ctx, agent, fingerprint)
	if row == nil {
		return nil, err
	}
	return q.open(*row)
}

// Rejections returns the agent's approvals that were rejected since a time and that a call with this meaning would repeat, the last first.
// binds, unless nil, has the last word on each.
func (q *Queue) Rejections(ctx context.Context, agent string, meaning repeat.Meaning, since time.Time, binds func(*Held) (bool, error)) (repeated []*Approval, err error) {
	rejected, err := q.openAll(q.State.Store.Rejections(ctx, agent, meaning.ID, since))
	if err != nil {
		return nil, err
	}
	for _, a := range rejected {
		held, err := q.Held(ctx, a.ID)
		if err != nil {
			return nil, err
		}
		repeats := meaning.Repeats(held.Extras)
		if repeats && binds != nil {
			if repeats, err = binds(held); err != nil {
				return nil, err
			}
		}
		if repeats {
			repeated = append(repeated, a)
		}
	}
	return repeated, nil
}

// Pending returns the approvals that wait for a person, oldest first.
func (q *Queue) Pending(ctx context.Context) ([]*Approval, error) {
	return q.openAll(q.State.Store.PendingApprovals(ctx, q.Now()))
}

// Recent returns the newest approvals, whatever became of them.
func (q *Queue) Recent(ctx context.Context, limit int) ([]*Approval, error) {
	return q.openAll(q.State.Store.RecentApprovals(ctx, limit))
}

func (q *Queue) openAll(rows []store.Approval, err error) ([]*Approval, error) {
	all := make([]*Approval, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		all[i], err = q.open(rows[i])
	}
	return all, err
}

func (q *Queue) open(row store.Approval) (*Approval, error) {
	a := &Approval{
		ID: row.ID, Agent: row.Agent, Status: Status(row.Status),
		CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt, DecidedAt: row.DecidedAt, DecidedBy: row.DecidedBy,
	}
	a.Set = row.Set
	if now := q.Now(); now.Before(row.RunningUntil) {
		a.Status, a.Running = Pending, true
	} else if a.Status == Pending && !now.Before(a.ExpiresAt) {
		a.Status = Expired
	}
	return a, q.State.UnsealJSON("heading "+row.ID, row.Heading, &a.Heading)
}

// Held returns an approval's call. Its uploads can be read while it is pending or running.
func (q *Queue) Held(ctx context.Context, id string) (*Held, error) {
	sealed, err := q.State.Store.HeldCall(ctx, id)
	if err != nil {
		return nil, err
	}
	held := new(Held)
	if err := q.State.UnsealJSON("held "+id, sealed, held); err != nil {
		return nil, err
	}
	for i := range held.Call.Files {
		held.Call.Files[i].Content = &heldFile{queue: q, approval: id, file: i}
	}
	return held, nil
}

// Outcome returns how an approval ended. It is empty while there is none.
func (q *Queue) Outcome(ctx context.Context, id string) (outcome Outcome, err error) {
	sealed, err := q.State.Store.ApprovalOutcome(ctx, id)
	if len(sealed) > 0 {
		err = q.State.UnsealJSON("outcome "+id, sealed, &outcome)
	}
	return outcome, err
}

// File returns the upload of a pending approval with that number, counted from 1.
func (q *Queue) File(ctx context.Context, id string, number int) (*wprest.File, error) {
	a, err := q.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	held, err := q.Held(ctx, id)
	if err != nil {
		return nil, err
	}
	if a.Status != Pending || number < 1 || number > len(held.Call.Files) {
		return nil, ErrNoFile
	}
	return &held.Call.Files[number-1], nil
}

package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text"
)

// This file has the actions on the state as a whole. Only an operator from ForCommand can take them.

// Backup describes a backup that is complete.
type Backup struct {
	HasSecret bool
	// OlderSchema means that the backup was not recorded, since opening the state would have upgraded it.
	OlderSchema bool
}

// BackUp copies a SQLite state to a new directory. The result is nil only if there is no backup.
func (o *Operator) BackUp(ctx context.Context, by Actor, to string) (backup *Backup, err error) {
	err = o.do(ctx, by, action{
		name: "state.backup", needs: needsSettings,
		unrecorded: "the backup is complete, but its audit record could not be written",
		check: func(w *work) error {
			if w.settings.InPostgres() {
				return errors.New(`the state is in PostgreSQL: back it up with "pg_dump --format=custom", and then copy each replica's state.dir`)
			}
			return state.Find(ctx, w.settings)
		},
		act: func(w *work) error {
			older, err := state.Backup(ctx, w.settings, to)
			if err != nil {
				return err
			}
			backup = &Backup{HasSecret: w.settings.Secret.Reveal() == "", OlderSchema: older}
			if !older {
				w.recordAfter(audit.Record{Detail: to})
			}
			return nil
		},
	})
	return backup, err
}

// Move describes a state that is now in PostgreSQL.
type Move struct {
	Rows int
	// Dir still has the audit log, and the old database under the name OldFile.
	Dir, OldFile string
}

// MoveToPostgres moves a SQLite state to state.postgres. The result is nil only if nothing was moved.
func (o *Operator) MoveToPostgres(ctx context.Context, by Actor) (move *Move, err error) {
	err = o.do(ctx, by, action{
		name: "state.move", needs: needsSettings,
		unrecorded: "the state has been moved, but the audit record could not be written",
		act: func(w *work) error {
			rows, err := state.MoveToPostgres(ctx, w.settings)
			if err != nil {
				return err
			}
			move = &Move{Rows: rows, Dir: w.settings.Dir, OldFile: store.FileName + store.MovedSuffix}
			w.recordAfter(audit.Record{Detail: fmt.Sprintf("Rows moved to PostgreSQL: %d.", rows)})
			return nil
		},
	})
	return move, err
}

// Restored counts what a restore took back.
type Restored struct{ revoked, suspended, voided int }

func (r Restored) String() string {
	return fmt.Sprintf("Revoked %s, suspended %s and voided %s.", text.Count(r.revoked, "token"), text.Count(r.suspended, "agent"), text.Count(r.voided, "approval"))
}

// Restore puts a backup into a state directory that has no database, once MakeSafe has succeeded on a copy of it.
func (o *Operator) Restore(ctx context.Context, by Actor, from string, cfg *config.Config, keepTokens bool) (r Restored, err error) {
	if cfg.State.InPostgres() {
		return r, errors.New(`the state is in PostgreSQL: bring it back with pg_restore, and then run "gateway restore --in-place"`)
	}
	err = state.Restore(ctx, cfg.State, from, func(s *state.State) error {
		return withControls(s, func(staged *Operator) (err error) {
			r, err = staged.MakeSafe(ctx, by, cfg, keepTokens)
			return err
		})
	})
	return r, err
}

// MakeSafe takes back all that a restored database permits and a newer one may have forbidden.
func (o *Operator) MakeSafe(ctx context.Context, by Actor, cfg *config.Config, keepTokens bool) (r Restored, err error) {
	err = o.do(ctx, by, action{name: "state.restore", needs: needsControls, act: func(w *work) (err error) {
		for _, agent := range slices.Sorted(maps.Keys(cfg.Agents)) {
			if _, err := w.controls.Suspend(ctx, by.Name, agent, "the state was restored from a backup"); err != nil {
				return err
			}
			r.suspended++
		}
		if !keepTokens {
			if r.revoked, err = revokeAll(ctx, w, cfg); err != nil {
				return err
			}
		}
		pending, err := w.queue().Pending(ctx)
		if err != nil {
			return err
		}
		for _, held := range pending {
			if err := w.controls.Void(ctx, held, "The gateway was restored from a backup, and this call may have run since. Look before you ask again."); err != nil {
				return err
			}
			r.voided++
		}
		// A gateway deletes any credential that is left, once it runs.
		if _, err := w.endAllSessions(ctx); err != nil {
			return err
		}
		w.recordAfter(audit.Record{Detail: r.String()})
		return nil
	}})
	return r, err
}

func revokeAll(ctx context.Context, w *work, cfg *config.Config) (revoked int, err error) {
	holders, _, err := tokenHolders(ctx, w.store, cfg)
	if err != nil {
		return 0, err
	}
	var records []audit.Record
	for _, agent := range holders {
		tokens, err := w.store.RevokeAgentTokens(ctx, agent, time.Now())
		if err != nil {
			return 0, err
		}
		for _, r := range w.revocationsOf(tokens...) {
			records = append(records, r.record())
		}
	}
	return len(records), w.recordFirst(records...)
}

package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/text"
)

// Restored counts what [Desk.MakeSafe] took back.
type Restored struct{ revoked, suspended, voided int }

func (r Restored) String() string {
	return fmt.Sprintf("Revoked %s, suspended %s and voided %s.", text.Count(r.revoked, "token"), text.Count(r.suspended, "agent"), text.Count(r.voided, "approval"))
}

// MakeSafe takes back all that a restored database permits and a newer one may have forbidden.
func (d *Desk) MakeSafe(ctx context.Context, operator string, cfg *config.Config, keepTokens bool) (r Restored, err error) {
	for _, agent := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if _, err := d.Suspend(ctx, operator, agent, "the state was restored from a backup"); err != nil {
			return r, err
		}
		r.suspended++
	}
	if !keepTokens {
		if r.revoked, err = d.revokeAll(ctx, operator, cfg); err != nil {
			return r, err
		}
	}
	pending, err := d.Approvals.Pending(ctx)
	if err != nil {
		return r, err
	}
	for _, held := range pending {
		if err := d.Void(ctx, held, "The gateway was restored from a backup, and this call may have run since. Look before you ask again."); err != nil {
			return r, err
		}
		r.voided++
	}
	if err := d.State.Store.DeleteConsoleKeys(ctx); err != nil {
		return r, err
	}
	return r, d.Record(operator, "state.restore", "", r.String())
}

func (d *Desk) revokeAll(ctx context.Context, operator string, cfg *config.Config) (revoked int, err error) {
	// An issuer may have been configured only after the backup.
	if err := d.State.Store.AddOutsideAgents(ctx, issuer.Agents(cfg.Issuers)); err != nil {
		return 0, err
	}
	holders, _, err := TokenHolders(ctx, d.State.Store)
	if err != nil {
		return 0, err
	}
	var records []audit.Record
	for _, agent := range holders {
		tokens, err := d.State.Store.RevokeAgentTokens(ctx, agent, time.Now())
		if err != nil {
			return 0, err
		}
		for _, token := range tokens {
			records = append(records, TakenBy(operator, TokenRecord(RevokeAction, token)))
		}
	}
	return len(records), d.Audit.Commit(records...)
}

package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/text"
)

// Restored counts what [Operator.MakeSafe] took back.
type Restored struct{ revoked, suspended, voided int }

func (r Restored) String() string {
	return fmt.Sprintf("Revoked %s, suspended %s and voided %s.", text.Count(r.revoked, "token"), text.Count(r.suspended, "agent"), text.Count(r.voided, "approval"))
}

// MakeSafe takes back all that a restored database permits and a newer one may have forbidden.
func (o *Operator) MakeSafe(ctx context.Context, operator string, cfg *config.Config, keepTokens bool) (r Restored, err error) {
	for _, agent := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if _, err := o.Suspend(ctx, operator, agent, "the state was restored from a backup"); err != nil {
			return r, err
		}
		r.suspended++
	}
	if !keepTokens {
		if r.revoked, err = o.revokeAll(ctx, operator, cfg); err != nil {
			return r, err
		}
	}
	pending, err := o.Approvals.Pending(ctx)
	if err != nil {
		return r, err
	}
	for _, held := range pending {
		if err := o.Void(ctx, held, "The gateway was restored from a backup, and this call may have run since. Look before you ask again."); err != nil {
			return r, err
		}
		r.voided++
	}
	if err := o.State.Store.DeleteConsoleKeys(ctx); err != nil {
		return r, err
	}
	return r, o.Record(operator, "state.restore", "", r.String())
}

func (o *Operator) revokeAll(ctx context.Context, operator string, cfg *config.Config) (revoked int, err error) {
	// An issuer may have been configured only after the backup.
	if err := o.State.Store.AddOutsideAgents(ctx, issuer.Agents(cfg.Issuers)); err != nil {
		return 0, err
	}
	holders, _, err := TokenHolders(ctx, o.State.Store)
	if err != nil {
		return 0, err
	}
	var records []audit.Record
	for _, agent := range holders {
		tokens, err := o.State.Store.RevokeAgentTokens(ctx, agent, time.Now())
		if err != nil {
			return 0, err
		}
		for _, token := range tokens {
			records = append(records, control.TakenBy(operator, TokenRecord(RevokeAction, authn.FromRow(token))))
		}
	}
	return len(records), o.Audit.Commit(records...)
}

package activity

import (
	"context"
	"net"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// LastUses returns each token's last use, by id: what any replica has tallied, and what this machine's log has gained since.
// Taking it from the log costs a call nothing.
func LastUses(ctx context.Context, s *state.State) (map[string]store.Use, error) {
	// In this order, a tally that runs meanwhile hides no record from both.
	tallied, err := s.Store.TalliedFiles(ctx)
	if err != nil {
		return nil, err
	}
	uses, err := s.Store.Uses(ctx)
	if err != nil {
		return nil, err
	}
	audit.ReadOn(ctx, s.AuditDir, tallied, func(r audit.Record) bool {
		noteUse(uses, r)
		return true
	})
	return uses, ctx.Err()
}

// noteUse passes over what a person did to a token or in its name, such as accepting its call.
func noteUse(uses map[string]store.Use, r audit.Record) {
	if r.TokenID == "" || r.Operator != "" || r.Time.Before(uses[r.TokenID].At) {
		return
	}
	from, _, err := net.SplitHostPort(r.RemoteAddr)
	if err != nil {
		from = r.RemoteAddr
	}
	if r.ForwardedFor != "" {
		from = r.ForwardedFor + " via " + from
	}
	uses[r.TokenID] = store.Use{At: r.Time, From: from}
}

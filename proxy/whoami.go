package proxy

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/site"
)

// identity is the reply of /_gateway/v1/whoami.
type identity struct {
	Agent        string `json:"agent"`
	Site         string `json:"site"`
	AuthSource   string `json:"auth_source"`
	ActingUserID int64  `json:"acting_user_id"`
	Autonomous   bool   `json:"autonomous"`
	Mode         string `json:"mode"`
	// Capabilities are those of the ceiling that the user has, and WithApproval those that wait for a person.
	Capabilities []string          `json:"capabilities"`
	WithApproval []string          `json:"capabilities_with_approval"`
	TokenID      string            `json:"token_id"`
	ExpiresAt    time.Time         `json:"expires_at"`
	Budgets      []budget.Standing `json:"budgets"`
	RateLimit    *budget.Standing  `json:"rate_limit,omitzero"`
	// Identity is the issuer's name and the subject of an outside token.
	Identity string `json:"identity,omitzero"`
}

func (g *Gateway) whoami(ctx context.Context, x *exchange) (err error) {
	if err := x.identify(ctx); err != nil {
		return err
	}
	p := x.subject.Principal
	who := identity{
		Agent: p.AgentID, Site: x.agent.Site, AuthSource: string(p.AuthSource), ActingUserID: p.ActingUserID,
		Autonomous: p.Autonomous(), Mode: string(x.agent.Mode), TokenID: x.token.ID, ExpiresAt: x.token.ExpiresAt.UTC(),
	}
	if x.token.Claims != "" {
		who.Identity = x.token.Label
	}
	for _, capability := range slices.Sorted(maps.Keys(x.subject.UserCapabilities)) {
		if x.subject.CanAlone(capability) {
			who.Capabilities = append(who.Capabilities, capability)
		} else if x.subject.Can(capability) {
			who.WithApproval = append(who.WithApproval, capability)
		}
	}
	if who.Budgets, err = budget.Standings(ctx, g.state.Store, x.agent.Agent, time.Now()); err != nil {
		return err
	}
	if limit := x.agent.RateLimit; limit != nil {
		who.RateLimit = &budget.Standing{Limit: limit.Limit, Per: text.Duration(limit.Per), Remaining: x.rateLeft}
	}
	x.reply = &site.Reply{Status: http.StatusOK, Body: encode(who), JSON: true}
	return nil
}

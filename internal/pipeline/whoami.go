package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
)

// identity is what an agent is told of itself.
type identity struct {
	Agent        string `json:"agent"`
	Site         string `json:"site"`
	AuthSource   string `json:"auth_source"`
	ActingUserID int64  `json:"acting_user_id"`
	Autonomous   bool   `json:"autonomous"`
	Mode         string `json:"mode"`
	Role         string `json:"role,omitzero"`
	OwnUser      bool   `json:"own_user"`
	// Capabilities are those of the ceiling that the user has, and WithApproval those that wait for a person.
	Capabilities []string          `json:"capabilities"`
	WithApproval []string          `json:"capabilities_with_approval"`
	Policies     []toldPolicy      `json:"policies,omitzero"`
	TokenID      string            `json:"token_id"`
	ExpiresAt    time.Time         `json:"expires_at"`
	Budgets      []budget.Standing `json:"budgets"`
	RateLimit    *budget.Standing  `json:"rate_limit,omitzero"`
	// Identity is the issuer's name and the subject of an outside token.
	Identity string `json:"identity,omitzero"`
}

// toldPolicy is what an agent is told of a policy, so that it need not run into it.
type toldPolicy struct {
	Name    string `json:"name"`
	Then    string `json:"then"`
	Because string `json:"because"`
}

// Identity returns who the agent is, what it may do and what its budgets have left.
func (t *Task) Identity(ctx context.Context) (_ jsontext.Value, err error) {
	if _, err := t.Identify(ctx); err != nil {
		return nil, err
	}
	subject := t.findings.view.subject
	p := subject.Principal
	who := identity{
		Agent: p.AgentID, Site: t.agent.Site, AuthSource: string(p.AuthSource), ActingUserID: p.ActingUserID,
		Role: t.agent.Role, OwnUser: p.HasOwnUser(),
		Autonomous: p.Autonomous(), Mode: string(t.agent.Mode), TokenID: t.token.ID, ExpiresAt: t.token.ExpiresAt.UTC(),
	}
	if t.token.Claims != "" {
		who.Identity = t.token.Label
	}
	for _, capability := range slices.Sorted(maps.Keys(subject.UserCapabilities)) {
		if subject.CanAlone(capability) {
			who.Capabilities = append(who.Capabilities, capability)
		} else if subject.Can(capability) {
			who.WithApproval = append(who.WithApproval, capability)
		}
	}
	for _, policy := range subject.Policies {
		who.Policies = append(who.Policies, toldPolicy{policy.Name, policy.Then.String(), policy.Because})
	}
	if who.Budgets, err = budget.Standings(ctx, t.pipeline.Controls.State.Store, t.agent.Agent, time.Now()); err != nil {
		return nil, err
	}
	if limit := t.agent.RateLimit; limit != nil {
		who.RateLimit = &budget.Standing{Limit: limit.Limit, Per: text.Duration(limit.Per), Remaining: t.rateLeft}
	}
	return rawjson.Encode(who), nil
}

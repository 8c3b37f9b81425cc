// Package suggest works out the smallest configuration that would have allowed
// an agent's recorded calls.
//
// It never suggests what the operator has denied, never waives an approval, and
// never guesses a capability. It keeps counts, not records, and what an agent
// wrote reaches the YAML only as a quoted string or an escaped comment.
package suggest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/wp/account"
)

// Suggestion is what an agent's calls needed.
type Suggestion struct {
	// Unreadable counts the audit log's damaged lines and files.
	Unreadable int

	config  *config.Config
	agent   *config.Agent
	rules   *ceilingmap.Map
	catalog *mcp.Catalog

	calls, held int
	demands     map[string]*demand
	// These count calls, by what they need added or by why nothing is.
	tools, routes, abilities, fields, meta, leftOut tally
}

// For reads the agent's records since a time. It asks the site to describe
// itself, because a record names only the first thing that its call lacked.
func For(ctx context.Context, cfg *config.Config, agent *config.Agent, auditDir string, since time.Time) (*Suggestion, error) {
	settings := cfg.Sites[agent.Site]
	wordpress, err := account.NewSite(settings, cfg.Limits)
	if err != nil {
		return nil, err
	}
	defer wordpress.Close()
	rules, err := wordpress.Account(settings.Users[agent.User]).Map(ctx)
	if err != nil {
		return nil, fmt.Errorf(`the site %s cannot be used: %w; "gateway doctor" has the remedy`, agent.Site, err)
	}
	s := &Suggestion{
		config: cfg, agent: agent, rules: rules, catalog: mcp.NewCatalog(rules), demands: map[string]*demand{},
		tools: tally{}, routes: tally{}, abilities: tally{}, fields: tally{}, meta: tally{}, leftOut: tally{},
	}
	for entry, err := range audit.List(ctx, auditDir, audit.Filter{Agent: agent.Name, Since: since}) {
		switch {
		case err != nil:
			s.Unreadable++
		case entry.Site != agent.Site || !wasJudged(&entry.Record):
		case entry.Count > 0:
			s.leftOut["refused in a flood, and only counted"] += entry.Count
		default:
			s.add(&entry.Record)
		}
	}
	return s, ctx.Err()
}

// wasJudged is true for the last record of a well-formed call that reached the ceiling.
func wasJudged(r *audit.Record) bool {
	if r.Phase == audit.Running || r.Operator != "" || r.Status == http.StatusBadRequest || strings.HasPrefix(r.Route, "/_gateway/") {
		return false
	}
	return r.Decision != audit.Deny || slices.Contains([]enforce.Reason{
		enforce.CapabilityNotPermitted, enforce.ToolNotPermitted, enforce.Unmapped, enforce.ApprovalRequired, enforce.BudgetExhausted, enforce.PolicyDenied,
	}, enforce.Reason(r.Reason))
}

// tally counts by name.
type tally map[string]int

// maxNames bounds a tally, whose names an agent can invent without end.
const maxNames = 200

func (t tally) add(name string) bool {
	if t[name] == 0 && len(t) >= maxNames {
		return false
	}
	t[name]++
	return true
}

func (t tally) names() []string { return slices.Sorted(maps.Keys(t)) }

func (s *Suggestion) leaveOut(format string, args ...any) {
	if !s.leftOut.add(fmt.Sprintf(format, args...)) {
		s.leftOut["and more"]++
	}
}

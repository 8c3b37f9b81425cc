package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
)

const (
	// shownTokens is how many of each agent's are on the page of all agents.
	shownTokens = 5
	maxReason   = 200
)

type agentCard struct {
	*config.Agent
	Suspension *store.Suspension
	// Ceiling lacks "*". Open stands for that: the ceiling is all that the user can do, less Deny.
	Ceiling          operator.Standing
	Open, Autonomous bool
	BorrowingCost    string
	Standings        []budget.Standing
	Tokens           []tokenRow
	MoreTokens       int
	// Reason is one that was typed for a suspension, and lost with a session.
	Reason string
}

// Spent returns the budgets that have nothing left.
func (a agentCard) Spent() []budget.Standing {
	return slices.DeleteFunc(slices.Clone(a.Standings), func(s budget.Standing) bool { return s.Remaining > 0 })
}

type agentsPage struct {
	Cards []agentCard
	// One is set on a single agent's page.
	One bool
	// Revoked are its tokens that were revoked in the last few minutes.
	Revoked []tokenRow
	// Unwarned is set if the person tried to resume the agent without having seen that a budget is spent.
	Unwarned bool
}

// showAgents shows the agent that the path names, or else all.
func (c *console) showAgents(r *request) error {
	p, err := c.agentsPage(r)
	if err != nil {
		return err
	}
	return c.render(r, http.StatusOK, "agents", cmp.Or(r.PathValue("name"), "Agents"), p)
}

func (c *console) agentsPage(r *request) (*agentsPage, error) {
	now, only := c.Now(), r.PathValue("name")
	suspensions, err := c.Operator.ListSuspensions(r.Context(), r.actor)
	if err != nil {
		return nil, err
	}
	live, revoked, err := c.tokens(r)
	if err != nil {
		return nil, err
	}
	ceilings, err := c.Operator.Standings(r.Context(), r.actor)
	if err != nil {
		return nil, err
	}
	agents, err := c.Operator.ListAgents(r.Context(), r.actor)
	if err != nil {
		return nil, err
	}
	budgets, err := c.Operator.Budgets(r.Context(), r.actor, now)
	if err != nil {
		return nil, err
	}
	p := &agentsPage{One: only != "", Revoked: revoked[only]}
	for name, agent := range agents {
		if p.One && name != only {
			continue
		}
		card := newAgentCard(agent, ceilings[name])
		if suspension, ok := suspensions[name]; ok {
			card.Suspension = &suspension
		}
		card.Standings, card.Tokens, card.Reason = budgets[name], live[name], c.typedReason(r, "/agents/"+name+"/suspend")
		if !p.One && len(card.Tokens) > shownTokens {
			card.Tokens, card.MoreTokens = card.Tokens[:shownTokens], len(card.Tokens)-shownTokens
		}
		p.Cards = append(p.Cards, card)
	}
	if p.One && p.Cards == nil {
		return nil, errNoPage
	}
	slices.SortFunc(p.Cards, func(a, b agentCard) int { return strings.Compare(a.Name, b.Name) })
	return p, nil
}

func newAgentCard(agent *config.Agent, ceiling operator.Standing) agentCard {
	card := agentCard{Agent: agent, Autonomous: agent.Autonomous(), Ceiling: ceiling, BorrowingCost: operator.BorrowingCost}
	if len(ceiling.Alone) > 0 && ceiling.Alone[0] == "*" {
		card.Open, card.Ceiling.Alone = true, ceiling.Alone[1:]
	}
	return card
}

func (c *console) suspend(r *request) error {
	name, reason := r.PathValue("name"), r.reason()
	if utf8.RuneCountInString(reason) > maxReason {
		return badInput("The reason is longer than %d characters. Go back and shorten it.", maxReason)
	}
	if _, err := c.Operator.Suspend(context.WithoutCancel(r.Context()), r.actor, name, reason); err != nil {
		return err
	}
	return c.redirect(r, "/agents#agent-"+name)
}

// resume first warns of a spent budget, unless the form's own page did.
func (c *console) resume(r *request) error {
	name := r.PathValue("name")
	if !r.PostForm.Has("warned") {
		// If the page cannot be had, Resume gives the better error.
		if p, err := c.agentsPage(r); err == nil && p.Cards[0].Suspension != nil && len(p.Cards[0].Spent()) > 0 {
			p.Unwarned = true
			return c.render(r, http.StatusConflict, "agents", name, p)
		}
	}
	if _, err := c.Operator.Resume(context.WithoutCancel(r.Context()), r.actor, name); err != nil {
		return err
	}
	return c.redirect(r, "/agents#agent-"+name)
}

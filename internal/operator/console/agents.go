package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
)

const (
	shownTokens = 20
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
	// Tokens are the newest that work.
	Tokens     []authn.Token
	MoreTokens int
}

func (c *console) showAgents(r *request) error {
	now := c.Now()
	suspensions, err := c.Operator.ListSuspensions(r.Context(), r.actor)
	if err != nil {
		return err
	}
	tokens, err := c.Operator.ListTokens(r.Context(), r.actor)
	if err != nil {
		return err
	}
	ceilings, err := c.Operator.Standings(r.Context(), r.actor)
	if err != nil {
		return err
	}
	agents, err := c.Operator.ListAgents(r.Context(), r.actor)
	if err != nil {
		return err
	}
	budgets, err := c.Operator.Budgets(r.Context(), r.actor, now)
	if err != nil {
		return err
	}
	live := map[string][]authn.Token{}
	for _, token := range slices.Backward(tokens) {
		if operator.IsLive(token, now) {
			live[token.Agent] = append(live[token.Agent], token)
		}
	}
	var cards []agentCard
	for name, agent := range agents {
		card := newAgentCard(agent, ceilings[name])
		if suspension, ok := suspensions[name]; ok {
			card.Suspension = &suspension
		}
		card.Tokens, card.MoreTokens = live[name][:min(len(live[name]), shownTokens)], max(len(live[name])-shownTokens, 0)
		card.Standings = budgets[name]
		cards = append(cards, card)
	}
	slices.SortFunc(cards, func(a, b agentCard) int { return strings.Compare(a.Name, b.Name) })
	return c.render(r, http.StatusOK, "agents", "Agents", cards)
}

func newAgentCard(agent *config.Agent, ceiling operator.Standing) agentCard {
	card := agentCard{Agent: agent, Autonomous: agent.Autonomous(), Ceiling: ceiling, BorrowingCost: operator.BorrowingCost}
	if len(ceiling.Alone) > 0 && ceiling.Alone[0] == "*" {
		card.Open, card.Ceiling.Alone = true, ceiling.Alone[1:]
	}
	return card
}

func (c *console) suspend(r *request) error {
	name, reason := r.PathValue("name"), strings.TrimSpace(r.PostForm.Get("reason"))
	if utf8.RuneCountInString(reason) > maxReason {
		return badInput("The reason is longer than %d characters. Go back and shorten it.", maxReason)
	}
	if _, err := c.Operator.Suspend(context.WithoutCancel(r.Context()), r.actor, name, reason); err != nil {
		return err
	}
	return c.redirect(r, "/agents#agent-"+name)
}

func (c *console) resume(r *request) error {
	name := r.PathValue("name")
	if _, err := c.Operator.Resume(context.WithoutCancel(r.Context()), r.actor, name); err != nil {
		return err
	}
	return c.redirect(r, "/agents#agent-"+name)
}

// Package budget bounds how much an agent may do in a sliding window.
//
// Budgets are counted in the store, in one transaction with the check, so they
// are exact across goroutines, processes and restarts. Rate limits are counted
// in this process's memory, because a read must cost no query.
package budget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text"
)

// minKeep lets a window that an operator lengthens see the spends before that.
const minKeep = 31 * 24 * time.Hour

// Write is one write to be counted. ID names it for a refund.
type Write struct {
	ID           string
	Capabilities []string
	// Opaque marks a write that may use any capability, and so counts against every budget.
	Opaque bool
}

// Exhausted is the error for writes that a budget has no room for.
type Exhausted struct {
	config.Budget
	RetryAfter time.Duration
	// Needed is the number of units that were asked for together.
	Needed int
}

func (e *Exhausted) Error() string {
	what := "writes"
	if e.Capability != "" {
		what = fmt.Sprintf("writes that use %q", e.Capability)
	}
	budget := fmt.Sprintf("the budget of %d %s in %s", e.Limit, what, text.Duration(e.Per))
	switch {
	case e.Needed > max(e.Limit, 1):
		return fmt.Sprintf("%s can never cover a batch of %d, which must be split", budget, e.Needed)
	case e.Needed > 1:
		return fmt.Sprintf("%s has no room for a batch of %d", budget, e.Needed)
	}
	return budget + " is used up"
}

// Reserve takes a unit of every budget that applies to each write, or takes none.
func Reserve(ctx context.Context, s *store.Store, agent *config.Agent, writes []Write, now time.Time) error {
	spends, needed := spendsOf(agent, writes, now)
	if spends == nil {
		return nil
	}
	return s.Spend(ctx, agent.Name, now, spends, func(spent store.Spent) error {
		return admit(spent, agent.Budgets, needed, now)
	})
}

// Check returns the error that Reserve would, and takes nothing.
func Check(ctx context.Context, s *store.Store, agent *config.Agent, writes []Write, now time.Time) error {
	_, needed := spendsOf(agent, writes, now)
	return admit(s.Spent(ctx, agent.Name), agent.Budgets, needed, now)
}

// spendsOf returns the units that the writes take, and their number by capability.
func spendsOf(agent *config.Agent, writes []Write, now time.Time) (spends []store.Spend, needed map[string]int) {
	needed, keep := map[string]int{}, minKeep
	for _, budget := range agent.Budgets {
		keep = max(keep, budget.Per)
	}
	for _, write := range writes {
		counted := map[string]bool{}
		for _, budget := range agent.Budgets {
			capability := budget.Capability
			if !counted[capability] && (capability == "" || write.Opaque || slices.Contains(write.Capabilities, capability)) {
				counted[capability] = true
				spends = append(spends, store.Spend{ID: write.ID, Capability: capability, ExpiresAt: now.Add(keep)})
				needed[capability]++
			}
		}
	}
	return spends, needed
}

// admit reports the exhausted budget that matters most: one that suspends, or else the last to free up.
func admit(spent store.Spent, budgets []config.Budget, needed map[string]int, now time.Time) error {
	var worst *Exhausted
	for _, budget := range budgets {
		if needed[budget.Capability] == 0 {
			continue
		}
		room := budget.Limit - needed[budget.Capability]
		// The writes fit once the spend just past that room has left the window.
		count, blocking, err := spent(budget.Capability, now.Add(-budget.Per), max(room, 0)+1)
		if err != nil {
			return err
		}
		if count <= room {
			continue
		}
		exhausted := &Exhausted{Budget: budget, RetryAfter: budget.Per, Needed: needed[budget.Capability]}
		// A batch that could never fit has not run the agent out, unless nothing is left anyway.
		exhausted.Suspend = budget.Suspend && (room >= 0 || count >= budget.Limit)
		if room >= 0 {
			exhausted.RetryAfter = blocking.Add(budget.Per).Sub(now)
		}
		if worst == nil || exhausted.Suspend && !worst.Suspend || exhausted.Suspend == worst.Suspend && exhausted.RetryAfter > worst.RetryAfter {
			worst = exhausted
		}
	}
	if worst == nil {
		return nil
	}
	return worst
}

// Standing is what is left of one budget.
type Standing struct {
	Capability string `json:"capability,omitzero"`
	Limit      int    `json:"limit"`
	Per        string `json:"per"`
	Remaining  int    `json:"remaining"`
	Suspend    bool   `json:"suspend,omitzero"`
}

// WhenSpent tells a person who resumes the agent what this budget will do, once nothing is left of it.
func (s Standing) WhenSpent() string {
	effect := "such writes are refused"
	if s.Suspend {
		effect = "the next such write will suspend the agent again"
	}
	return fmt.Sprintf("The budget of %d in %s for %s is spent, so until it has room, %s.", s.Limit, s.Per, cmp.Or(s.Capability, "all writes"), effect)
}

// Standings returns what is left of each of the agent's budgets.
func Standings(ctx context.Context, s *store.Store, agent *config.Agent, now time.Time) ([]Standing, error) {
	standings := make([]Standing, len(agent.Budgets))
	for i, budget := range agent.Budgets {
		count, _, err := s.Spent(ctx, agent.Name)(budget.Capability, now.Add(-budget.Per), 1)
		if err != nil {
			return nil, err
		}
		standings[i] = Standing{budget.Capability, budget.Limit, text.Duration(budget.Per), max(budget.Limit-count, 0), budget.Suspend}
	}
	return standings, nil
}

// Rates counts each agent's requests. Its zero value is ready, and it outlives a reload.
type Rates struct {
	mu     sync.Mutex
	recent map[string][]time.Time // oldest first
}

// Take counts a request, or says how long until one would be admitted. left is what remains after it.
func (r *Rates) Take(agent string, limit config.RateLimit, now time.Time) (left int, wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil {
		r.recent = map[string][]time.Time{}
	}
	recent := r.recent[agent]
	for len(recent) > 0 && now.Sub(recent[0]) >= limit.Per {
		recent = recent[1:]
	}
	r.recent[agent] = recent
	if len(recent) >= limit.Limit {
		return 0, recent[len(recent)-limit.Limit].Add(limit.Per).Sub(now)
	}
	r.recent[agent] = append(recent, now)
	return limit.Limit - len(recent) - 1, 0
}

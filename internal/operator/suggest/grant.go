package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
)

// demand is what some number of calls needed.
type demand struct {
	needs []ceilingmap.Need
	calls int
}

// needsOf joins the capabilities in a record with today's rules. Those know
// every way to meet a need, where the record has just one, and include the
// rules written since. Only the record knows what a stored object asked for.
func needsOf(record *audit.Record, r *ceilingmap.Requirement) []ceilingmap.Need {
	isCore := func(rule string) bool { return strings.HasPrefix(rule, "core: ") }
	recorded := func(capability string) bool { return slices.Contains(record.RequiredCapabilities, capability) }
	unexplained := slices.ContainsFunc(record.RequiredCapabilities, func(capability string) bool {
		return !slices.Contains(mentioned(r.Needs), capability)
	})
	unmet := slices.ContainsFunc(r.Needs, func(need ceilingmap.Need) bool { return isCore(need.Rule) && !need.MetBy(recorded) })
	if !unexplained && !unmet || record.Item == 0 && (r.Tool != nil || !slices.ContainsFunc(r.Rules, isCore)) {
		return r.Needs
	}
	needs := slices.DeleteFunc(r.Needs, func(need ceilingmap.Need) bool { return isCore(need.Rule) })
	return append(needs, ceilingmap.Need{AnyOf: [][]string{record.RequiredCapabilities}})
}

func mentioned(needs []ceilingmap.Need) []string {
	var capabilities []string
	for _, need := range needs {
		capabilities = append(capabilities, slices.Concat(need.AnyOf...)...)
	}
	slices.Sort(capabilities)
	return slices.Compact(capabilities)
}

// attainable keeps the ways to meet each need that a grant could open, or says why one has none.
func (s *Suggestion) attainable(needs []ceilingmap.Need) (kept []ceilingmap.Need, obstacle string) {
	for _, need := range needs {
		var alone, withApproval [][]string
		obstacle = "the gateway cannot tell what the call needs"
		for _, option := range need.AnyOf {
			switch at := slices.IndexFunc(option, func(capability string) bool { return s.obstacle(capability) != "" }); {
			case at >= 0:
				obstacle = s.obstacle(option[at])
			case slices.ContainsFunc(option, s.needsApproval):
				withApproval = append(withApproval, option)
			default:
				alone = append(alone, option)
			}
		}
		if alone == nil {
			alone = withApproval
		}
		if alone == nil {
			return nil, obstacle
		}
		kept = append(kept, ceilingmap.Need{AnyOf: alone})
	}
	return kept, ""
}

// obstacle says why granting a capability would not help, or "".
func (s *Suggestion) obstacle(capability string) string {
	switch {
	case capability == placeholder:
		return "a rule still requires " + placeholder
	case slices.Contains(s.agent.Deny, capability):
		return fmt.Sprintf("deny names %q", capability)
	case !s.rules.UserCapabilities[capability]:
		return fmt.Sprintf("the agent's WordPress user lacks %q", capability)
	}
	return ""
}

func (s *Suggestion) needsApproval(capability string) bool {
	return slices.Contains(s.agent.GrantWithApproval, capability)
}

func (s *Suggestion) demand(needs []ceilingmap.Need) {
	key := fmt.Sprintf("%#v", needs)
	if s.demands[key] == nil {
		s.demands[key] = &demand{needs: needs}
	}
	s.demands[key].calls++
}

// used returns capabilities that meet every demand, none of which can be spared,
// each with the number of calls that fail without it.
func (s *Suggestion) used() tally {
	wanted := tally{}
	for _, d := range s.demands {
		for _, capability := range mentioned(d.needs) {
			wanted[capability] += d.calls
		}
	}
	failingWithout := func(dropped string) (calls int) {
		holds := func(capability string) bool { return capability != dropped && wanted[capability] > 0 }
		for _, d := range s.demands {
			if slices.ContainsFunc(d.needs, func(need ceilingmap.Need) bool { return !need.MetBy(holds) }) {
				calls += d.calls
			}
		}
		return calls
	}
	// Where several would do, spare first what is not granted yet, then what is further from plain editing of posts.
	rank := func(capability string) int {
		return slices.Index(append([]string{"edit_posts"}, s.agent.Grant...), capability)
	}
	order := wanted.names()
	slices.SortStableFunc(order, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	for _, capability := range order {
		if capability != "read" && failingWithout(capability) == 0 {
			delete(wanted, capability)
		}
	}
	used := tally{}
	for capability := range wanted {
		used[capability] = failingWithout(capability)
	}
	return used
}

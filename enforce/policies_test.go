package enforce_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/enforce/policy"
)

func randomExpression(random *rand.Rand, depth int) string {
	tests := []string{
		"true", "false", "call.write", "call.method == 'GET'", "before == null", "after.status == 'publish'", "after.lacking == 1", "after.hidden",
		"'status' in changed", "size(changed) > 1", "1 / 0 == 1", "now.getHours() < 12", "'publish' in call.capabilities", "dyn(call.route)",
	}
	if depth == 0 || random.IntN(3) == 0 {
		return tests[random.IntN(len(tests))]
	}
	forms := []string{"(%s) && (%s)", "(%s) || (%s)", "!(%s) || (%s)", "(%s) ? false : (%s)"}
	return fmt.Sprintf(forms[random.IntN(len(forms))], randomExpression(random, depth-1), randomExpression(random, depth-1))
}

func objectIn(status string) *change.Object {
	return change.NewObject(func(name string) change.Value {
		return map[string]change.Value{"status": {JSON: []byte(`"` + status + `"`)}, "hidden": {Unknown: "it is hidden"}}[name]
	})
}

func TestAddingAPolicyNeverAllowsMore(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 0))
	maybe := func() bool { return random.IntN(2) == 0 }
	var policies []enforce.AgentPolicy
	for i := range 100 {
		when, err := policy.Compile(randomExpression(random, 2))
		if err != nil {
			t.Fatal(err)
		}
		policies = append(policies, enforce.AgentPolicy{Name: fmt.Sprint(i), When: when, Then: enforce.Verdict(random.IntN(3)), Reads: maybe()})
	}
	ceilings := []grants{{}, {Grant: list("edit publish")}, {Grant: list("edit"), GrantWithApproval: list("publish")}}
	changes := [][]change.Change{
		change.Opaque("it is an ability"), {{After: objectIn("draft")}},
		{{Before: objectIn("draft"), After: objectIn("draft")}, {Before: objectIn("draft"), After: objectIn("publish"), Touched: list("hidden status")}},
	}
	steps := map[[2]enforce.Verdict]int{}
	for range 3000 {
		s := agent(ceilings[random.IntN(len(ceilings))])
		s.Observe, s.Now = random.IntN(5) == 0, time.Unix(random.Int64N(1e9), 0)
		if maybe() {
			s.Unattended, _ = enforce.ParseWaivers([]string{"DELETE /wp/v2/posts/{id}"})
		}
		r, chosen := needs([]string{"read", "edit", "edit publish", "manage"}[random.IntN(4)]), changes[random.IntN(len(changes))]
		r.Write, r.Dangerous, r.Changes = maybe(), maybe(), func() []change.Change { return chosen }
		was := s.Decide(deletion(), r)
		for range 4 {
			s.Policies = slices.Insert(s.Policies, random.IntN(len(s.Policies)+1), policies[random.IntN(len(policies))])
			is := s.Decide(deletion(), r)
			if is.Verdict > was.Verdict {
				t.Fatalf("a further policy turns %+v into %+v", was, is)
			}
			steps[[2]enforce.Verdict{was.Verdict, is.Verdict}]++
			was = is
		}
	}
	if len(steps) != 6 {
		t.Errorf("not every step from one verdict to a stricter or the same was tried: %v", steps)
	}
}

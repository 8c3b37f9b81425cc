package enforce_test

import (
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/principal"
)

func TestAKeptReplyIsSeenAgainOnlyUnderACeilingAsWide(t *testing.T) {
	narrowed := agent(grants{Grant: list("edit")}).Principal
	narrowed.Ceiling = narrowed.Ceiling.Narrow(nil)
	for _, row := range []struct {
		name     string
		p        principal.Principal
		madeWith string
		want     bool
	}{
		{"the same", agent(grants{Grant: list("edit")}).Principal, "read edit", true},
		{"wider", person(grants{}).Principal, "read edit", true},
		{"a grant withdrawn", agent(grants{}).Principal, "read edit", false},
		{"denied since", person(grants{Deny: list("edit")}).Principal, "read edit", false},
		{"a narrower token", narrowed, "read edit", false},
		{"no principal", principal.Principal{}, "", false},
	} {
		if got := enforce.MaySeeAgain(row.p, list(row.madeWith)); got != row.want {
			t.Errorf("%s: got %v", row.name, got)
		}
	}
}

package principal_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wp-agent-gateway/principal"
	"wp-agent-gateway/test/testkit"
)

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	os.Exit(m.Run())
}

var capabilities = []string{"read", "edit", "publish", "other"}

// describe lists what a ceiling allows, with ? where that needs approval.
func describe(c principal.Ceiling) string {
	var words []string
	for _, capability := range capabilities {
		if c.Allows(capability) && c.NeedsApproval(capability) {
			words = append(words, capability+"?")
		} else if c.Allows(capability) {
			words = append(words, capability)
		}
	}
	if !c.Restricted() {
		words = append(words, "unrestricted")
	}
	return strings.Join(words, " ")
}

func TestOnlyAPersonWithARealUserIsNotAutonomous(t *testing.T) {
	for source, autonomous := range map[principal.AuthSource]bool{
		"agent_token": true, "system": true, "runtime": true, "user": false, "application_password": false, "": true, "USER": true,
	} {
		for userID, want := range map[int64]bool{7: autonomous, 0: true} {
			p := principal.New("a", source, userID, principal.Grants{})
			if p.Autonomous() != want || (describe(p.Ceiling) == "read") != want {
				t.Errorf("%q as user %d: autonomous %t, ceiling %q", source, userID, p.Autonomous(), describe(p.Ceiling))
			}
		}
	}
}

func TestGrantsAndATokenMakeTheCeiling(t *testing.T) {
	type grants = principal.Grants
	edit, publish := []string{"edit"}, []string{"publish"}
	for _, row := range []struct {
		source principal.AuthSource
		grants grants
		only   []string
		want   string
	}{
		{principal.AgentToken, grants{Grant: edit}, nil, "read edit"},
		{principal.AgentToken, grants{Grant: edit, Deny: []string{"edit", "read"}}, nil, ""},
		{principal.AgentToken, grants{GrantWithApproval: publish}, nil, "read publish?"},
		{principal.AgentToken, grants{Grant: publish, GrantWithApproval: publish}, nil, "read publish?"},
		{principal.AgentToken, grants{GrantWithApproval: publish, Deny: publish}, nil, "read"},
		{principal.AgentToken, grants{Grant: edit, GrantWithApproval: publish}, []string{"publish", "other"}, "read publish?"},
		{principal.User, grants{}, nil, "read edit publish other unrestricted"},
		{principal.User, grants{Grant: []string{}}, nil, "read"},
		{principal.User, grants{Grant: edit}, nil, "read edit"},
		{principal.User, grants{Deny: edit}, nil, "read publish other"},
		{principal.User, grants{GrantWithApproval: publish}, nil, "read edit publish? other"},
		{principal.User, grants{}, edit, "read edit"},
		{principal.User, grants{}, []string{}, "read"},
	} {
		ceiling := principal.New("a", row.source, 7, row.grants).Ceiling
		if row.only != nil {
			ceiling = ceiling.Narrow(row.only)
		}
		if got := describe(ceiling); got != row.want {
			t.Errorf("%s with %+v, only %v: got %q, want %q", row.source, row.grants, row.only, got, row.want)
		}
	}
}

func TestTheZeroPrincipalIsAutonomousAndMayDoNothing(t *testing.T) {
	var p principal.Principal
	if !p.Autonomous() || describe(p.Ceiling) != "" || describe(p.Ceiling.Narrow(capabilities)) != "" {
		t.Errorf("autonomous %t, ceiling %q", p.Autonomous(), describe(p.Ceiling))
	}
}

func TestNarrowingNeverAllowsMoreAndDenyAlwaysWins(t *testing.T) {
	some := rapid.OneOf(rapid.Just[[]string](nil), rapid.SliceOf(rapid.SampledFrom(capabilities)))
	rapid.Check(t, func(t *rapid.T) {
		grants := principal.Grants{Grant: some.Draw(t, "grant"), GrantWithApproval: some.Draw(t, "approval"), Deny: some.Draw(t, "deny")}
		wide := principal.New("a", rapid.SampledFrom(principal.AuthSources()).Draw(t, "source"), rapid.Int64Range(0, 1).Draw(t, "user"), grants).Ceiling
		for range 3 {
			before := describe(wide)
			narrow := wide.Narrow(some.Draw(t, "only"))
			for _, c := range capabilities {
				if wide.Allows(c) && slices.Contains(grants.Deny, c) || narrow.Allows(c) && (!wide.Allows(c) || narrow.NeedsApproval(c) != wide.NeedsApproval(c)) {
					t.Fatalf("%s: %q narrows to %q", c, before, describe(narrow))
				}
			}
			if !narrow.Restricted() || describe(wide) != before {
				t.Fatalf("narrowing %q gave %q and left %q", before, describe(narrow), describe(wide))
			}
			wide = narrow
		}
	})
}

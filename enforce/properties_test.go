package enforce_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/principal"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func some(t *rapid.T, label string, of ...string) []string {
	return rapid.OneOf(rapid.Just[[]string](nil), rapid.SliceOfN(rapid.SampledFrom(of), 0, 3)).Draw(t, label)
}

func someCapabilities(t *rapid.T, label string) []string {
	return some(t, label, "read", "edit", "publish", "manage")
}

func drawSubject(t *rapid.T) (*enforce.Subject, grants) {
	g := grants{Grant: someCapabilities(t, "grant"), GrantWithApproval: someCapabilities(t, "approval"), Deny: someCapabilities(t, "deny")}
	s := subject(rapid.SampledFrom(principal.AuthSources()).Draw(t, "source"), g)
	names := func(label string) []string { return some(t, label, "a/b", "*/*", "c/d", "category") }
	s.Curation = enforce.Curation{
		Only: names("only"), Allow: names("allow"), AllowCategories: names("categories"), Deny: some(t, "tools.deny", "a/b", "c/d"),
		Mandatory: names("mandatory"), MandatoryCategories: names("mandatory categories"), AllowWriteTools: rapid.Bool().Draw(t, "write tools"),
	}
	var err error
	if s.Unattended, err = enforce.ParseWaivers(some(t, "unattended", "*/*", "* /{any...}?force")); err != nil {
		t.Fatal(err)
	}
	return s, g
}

func drawTool(t *rapid.T) *tool {
	return &tool{
		Name: "a/b", Category: "category", Rule: rapid.SampledFrom([]string{"rule", "rule", ""}).Draw(t, "rule"), Requires: someCapabilities(t, "requires"),
		Write: rapid.Bool().Draw(t, "write"), Dangerous: rapid.Bool().Draw(t, "dangerous"), Mandatory: rapid.Bool().Draw(t, "declared"),
	}
}

func TestNarrowingATokenNeverImprovesAVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, _ := drawSubject(t)
		r := drawTool(t).Requirement()
		r.Needs = append(r.Needs, needs(some(t, "options", "edit", "publish", "read edit", "manage", "")...).Needs...)
		wide := s.Decide(deletion(), r).Verdict
		s.Principal.Ceiling = s.Principal.Ceiling.Narrow(someCapabilities(t, "token"))
		if narrow := s.Decide(deletion(), r).Verdict; narrow > wide {
			t.Fatalf("%v became %v", wide, narrow)
		}
	})
}

func TestNoCurationWaiverOrPolicyGetsPastTheCeilingOrADenial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, g := drawSubject(t)
		tool, best := drawTool(t), enforce.Allow
		if slices.Contains(s.Curation.Deny, tool.Name) || tool.Rule == "" && s.Principal.Ceiling.Restricted() {
			best = enforce.Deny
		}
		for _, c := range tool.Requires {
			switch {
			case tool.Rule == "":
			case slices.Contains(g.Deny, c) || !s.Principal.Ceiling.Allows(c) || !s.UserCapabilities[c]:
				best = enforce.Deny
			case slices.Contains(g.GrantWithApproval, c):
				best = min(best, enforce.Hold)
			}
		}
		plain := s.Decide(deletion(), tool.Requirement()).Verdict
		if plain > best || s.Offers(tool) != (plain != enforce.Deny) {
			t.Fatalf("got %v and offered %t, want %v at best", plain, s.Offers(tool), best)
		}
		s.Policy = meddler{rapid.Bool().Draw(t, "refuses"), rapid.Bool().Draw(t, "hides")}
		if got := s.Decide(deletion(), tool.Requirement()).Verdict; got > plain || plain == enforce.Deny && s.Offers(tool) {
			t.Fatalf("a policy turned %v into %v, offered %t", plain, got, s.Offers(tool))
		}
	})
}

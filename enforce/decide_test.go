package enforce_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

type (
	grants      = principal.Grants
	requirement = ceilingmap.Requirement
	tool        = ceilingmap.Tool
)

var list = strings.Fields

// subject acts as a user who has read, edit and publish, but not manage.
func subject(source principal.AuthSource, g grants) *enforce.Subject {
	return &enforce.Subject{
		Principal:        principal.New("agent", source, 7, g),
		UserCapabilities: map[string]bool{"read": true, "edit": true, "publish": true},
	}
}

func agent(g grants) *enforce.Subject  { return subject(principal.AgentToken, g) }
func person(g grants) *enforce.Subject { return subject(principal.User, g) }

func observed(s *enforce.Subject) *enforce.Subject {
	s.Observe = true
	return s
}

// needs is met by all the capabilities of any one option.
func needs(options ...string) *requirement {
	need := ceilingmap.Need{Action: "This"}
	for _, option := range options {
		need.AnyOf = append(need.AnyOf, list(option))
	}
	return &requirement{Rules: list("rule"), Needs: []ceilingmap.Need{need}, Methods: list("DELETE")}
}

func dangerous(r *requirement) *requirement {
	r.Dangerous = true
	return r
}

func deletion() *wprest.Call {
	return &wprest.Call{Method: "DELETE", Route: "/wp/v2/posts/4", Params: wprest.Params{"a": []byte("1")}}
}

func describe(d enforce.Decision) string {
	return strings.Join(list(d.Verdict.String()+" "+string(d.Reason)+" "+string(d.Observed)+" "+d.Lacking), " ")
}

func TestACallNeedsTheCeilingAndTheUsersOwnRights(t *testing.T) {
	editor := grants{Grant: list("edit")}
	supervised := grants{Grant: list("edit publish"), GrantWithApproval: list("publish")}
	never, missing := &requirement{Never: "No."}, &requirement{Rules: list("rule"), Missing: []byte("{}")}
	for _, row := range []struct {
		name    string
		subject *enforce.Subject
		needs   *requirement
		want    string
	}{
		{"no subject", nil, needs(""), "deny principal_unavailable"},
		{"the zero subject, even observed", observed(&enforce.Subject{}), needs(""), "deny principal_unavailable"},
		{"public", agent(grants{Deny: list("read")}), needs(""), "allow"},
		{"granted", agent(editor), needs("edit"), "allow"},
		{"half granted", agent(editor), needs("edit publish"), "deny capability_not_permitted publish"},
		{"one option granted", agent(editor), needs("publish", "edit"), "allow"},
		{"granted, but the user lacks it", agent(grants{Grant: list("manage")}), needs("manage"), "deny capability_not_permitted manage"},
		{"unrestricted, but the user lacks it", person(grants{}), needs("manage"), "deny capability_not_permitted manage"},
		{"denied to a person", person(grants{Deny: list("edit")}), needs("edit"), "deny capability_not_permitted edit"},
		{"a need that cannot be checked", agent(editor), needs(), "deny capability_not_permitted"},
		{"the zero requirement", agent(editor), &requirement{}, "deny unmapped"},
		{"unmapped, unrestricted", person(grants{}), &requirement{}, "allow"},
		{"unmapped, with one denial", person(grants{Deny: list("manage")}), &requirement{}, "deny unmapped"},
		{"a missing object", agent(editor), missing, "deny not_found"},
		{"never, unrestricted", person(grants{}), never, "deny never_allowed"},
		{"with approval", agent(supervised), needs("edit publish"), "hold approval_required publish"},
		{"with approval, for a person", person(supervised), needs("publish"), "hold approval_required publish"},
		{"an option without approval", agent(supervised), needs("publish", "edit"), "allow"},
		{"approval cannot supply what is lacking", agent(supervised), needs("publish manage"), "deny capability_not_permitted manage"},
		{"dangerous", agent(editor), dangerous(needs("edit")), "hold approval_required"},
		{"dangerous, for a person", person(editor), dangerous(needs("edit")), "allow"},
		{"observed", observed(agent(editor)), needs("publish"), "allow capability_not_permitted publish"},
		{"observed, unmapped", observed(agent(editor)), &requirement{}, "allow unmapped"},
		{"observed, missing", observed(agent(editor)), missing, "allow"},
		{"observed, never", observed(agent(editor)), never, "deny never_allowed"},
		{"observed, dangerous", observed(agent(editor)), dangerous(needs("edit")), "hold approval_required"},
	} {
		if got := describe(row.subject.Decide(deletion(), row.needs)); got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
	if got := describe(enforce.Decision{}); got != "deny" {
		t.Errorf("the zero decision is %q", got)
	}
}

func TestARefusalSaysWhoLacksTheCapability(t *testing.T) {
	s := agent(grants{Grant: list("manage")})
	for capability, want := range map[string]string{"edit": "this agent does not", "manage": "WordPress user does not"} {
		if got := s.Decide(deletion(), needs(capability)).Message; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestAWaiverCoversJustWhatItNames(t *testing.T) {
	trash, purge, supervised := dangerous(needs("edit")), dangerous(needs("edit")), dangerous(needs("publish"))
	purge.Permanent = true
	run := (&tool{Name: "acme/wipe", Rule: "rule", Dangerous: true}).Requirement()
	for _, row := range []struct {
		entry string
		needs *requirement
		want  enforce.Verdict
	}{
		{"DELETE /wp/v2/posts/{id}", trash, enforce.Allow},
		{"DELETE /wp/v2/posts/{id}", purge, enforce.Hold},
		{"DELETE /wp/v2/posts/{id}?force", purge, enforce.Allow},
		{"DELETE /wp/v2/posts/{id}?force", trash, enforce.Allow},
		{"DELETE /wp/v2/posts/{id}?force", supervised, enforce.Hold},
		{"DELETE /wp/v2/pages/{id}", trash, enforce.Hold},
		{"POST /wp/v2/posts/{id}", trash, enforce.Hold},
		{"acme/*", run, enforce.Allow},
		{"acme/wipe ?force", run, enforce.Allow},
		{"acme/other", run, enforce.Hold},
		{"*/*", trash, enforce.Hold},
	} {
		s := agent(grants{Grant: list("edit"), GrantWithApproval: list("publish")})
		var err error
		if s.Unattended, err = enforce.ParseWaivers([]string{row.entry}); err != nil {
			t.Fatal(err)
		}
		if got := s.Decide(deletion(), row.needs).Verdict; got != row.want {
			t.Errorf("%s on %+v: got %v, want %v", row.entry, row.needs, got, row.want)
		}
	}
	for _, entry := range []string{"", "?force", "REMOVE /a", "DELETE /a?force=true"} {
		if _, err := enforce.ParseWaivers([]string{entry}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

func TestCurationOffersJustWhatItLetsRun(t *testing.T) {
	type curation = enforce.Curation
	tools := []*tool{
		{Name: "a/read", Category: "reports"},
		{Name: "a/write", Category: "posts", Write: true},
		{Name: "b/write", Category: "shop", Write: true},
		{Name: "b/declared", Category: "shop", Write: true, Mandatory: true},
	}
	const everything = "a/read a/write b/write b/declared"
	for _, row := range []struct {
		curation            curation
		forAgent, forPerson string
	}{
		{curation{}, "a/read b/declared", everything},
		{curation{Allow: list("a/*")}, "a/read a/write b/declared", everything},
		{curation{AllowCategories: list("shop")}, "a/read b/write b/declared", everything},
		{curation{AllowWriteTools: true}, everything, everything},
		{curation{Only: list("a/write")}, "a/write b/declared", "a/write b/declared"},
		{curation{Only: []string{}, Allow: list("a/write"), AllowWriteTools: true}, "b/declared", "b/declared"},
		{curation{Only: []string{}, Mandatory: list("a/write")}, "a/write b/declared", "a/write b/declared"},
		{curation{Only: []string{}, MandatoryCategories: list("shop")}, "b/write b/declared", "b/write b/declared"},
		{curation{Deny: list("b/*"), Only: list("*/*"), Allow: list("b/*"), Mandatory: list("b/*"), AllowWriteTools: true}, "a/read a/write", "a/read a/write"},
	} {
		for s, want := range map[*enforce.Subject]string{agent(grants{}): row.forAgent, person(grants{}): row.forPerson} {
			s.Curation = row.curation
			var offered []string
			for _, tool := range tools {
				tool.Rule, tool.Requires = "rule", list("read")
				verdict := "deny tool_not_permitted"
				if s.Offers(tool) {
					offered, verdict = append(offered, tool.Name), "allow"
				}
				if got := describe(s.Decide(deletion(), tool.Requirement())); got != verdict {
					t.Errorf("%+v: running %s gives %q, want %q", row.curation, tool.Name, got, verdict)
				}
			}
			if got := strings.Join(offered, " "); got != want {
				t.Errorf("%+v for %s: got %q, want %q", row.curation, s.Principal.AuthSource, got, want)
			}
		}
	}
}

// meddler rewrites all that it is handed, and then answers as it is told to.
type meddler struct{ refuses, hides bool }

func (m meddler) Permit(_ principal.Principal, p enforce.Proposal) error {
	p.Call.Route, p.Call.Params["a"][0] = "/other", '2'
	clear(p.Decision.Capabilities)
	for _, need := range p.Requirement.Needs {
		clear(need.AnyOf[0])
	}
	clear(p.Requirement.Needs)
	clear(p.Requirement.Tool.Requires)
	if m.refuses {
		return errors.New("not today")
	}
	return nil
}

func (m meddler) Offer(_ principal.Principal, tool tool) bool {
	clear(tool.Requires)
	return !m.hides
}

func TestAPolicyHasTheLastWordButChangesNothing(t *testing.T) {
	for policy, want := range map[meddler]string{{}: "hold approval_required edit", {refuses: true}: "deny policy_denied", {hides: true}: "deny policy_denied"} {
		for _, observe := range []bool{false, true} {
			s, call, edit := agent(grants{GrantWithApproval: list("edit")}), deletion(), &tool{Name: "a/b", Rule: "rule", Requires: list("edit")}
			s.Policy, s.Observe = policy, observe
			r := edit.Requirement()
			if got := describe(s.Decide(call, r)); got != want || s.Offers(edit) == policy.hides {
				t.Errorf("%+v: got %q, want %q; offered %t", policy, got, want, s.Offers(edit))
			}
			if call.Route != deletion().Route || string(call.Params["a"]) != "1" || edit.Requires[0] != "edit" || !reflect.DeepEqual(r, edit.Requirement()) {
				t.Errorf("the policy changed %+v or %+v", call, edit)
			}
		}
	}
}

// witness keeps the last proposal.
type witness struct {
	meddler
	seen enforce.Proposal
}

func (w *witness) Permit(_ principal.Principal, p enforce.Proposal) error {
	w.seen = p
	return nil
}

func TestAPolicySeesTheCallItsRequirementAndTheDecisionThatWouldStand(t *testing.T) {
	s, policy, edit := agent(grants{GrantWithApproval: list("edit")}), new(witness), &tool{Name: "a/b", Rule: "rule", Requires: list("edit")}
	s.Policy = policy
	d := s.Decide(deletion(), edit.Requirement())
	want := enforce.Proposal{Call: deletion(), Tool: "a/b", Requirement: *edit.Requirement(), Decision: d}
	if d.Verdict != enforce.Hold || !reflect.DeepEqual(policy.seen, want) {
		t.Errorf("the policy saw %+v, want %+v", policy.seen, want)
	}
}

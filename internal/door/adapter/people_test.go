package adapter_test

import (
	"errors"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/test/testkit"
)

func TestAPersonAcceptsAnAdaptersCallOnlyWithItsRights(t *testing.T) {
	g := start(t, siteRules+"sign_in: true\n")
	held := open(t, g, "cleaner", customURL).expect(t, enforce.ApprovalRequired, toolCall("lab-delete-post", `{"id":{own_draft_post}}`))
	testkit.Equal(t, "the link", detail(held).Text("data.approval.review_url"), g.URL+"/console/approvals/"+detail(held).Text("data.approval.id"))
	accept := func(login string) (*approval.Approval, error) {
		g.SignIn(t, login)
		person := signin.Person{Site: "blog", UserID: g.Site.Users[login].ID, Login: login}
		return g.Operator().Accept(t.Context(), operator.AsPerson(person), detail(held).Text("data.approval.id"))
	}
	// An author has delete_posts, which the rule requires, but the post is the agent's.
	if _, err := accept("author"); !errors.Is(err, approval.ErrNotFound) {
		t.Errorf("an author got the error %v", err)
	}
	testkit.Equal(t, "the post", postsTitled(t, g, "own_draft_post"), 1)
	a, err := accept("editor")
	testkit.Must(t, err)
	testkit.Equal(t, "the status", a.Status, approval.Accepted)
}

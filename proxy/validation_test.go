package proxy_test

import (
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
)

func TestInvalidInputIsRefusedWithItsPathBeforeAnyHold(t *testing.T) {
	g := startWith(t, gatewaytest.Config{
		Site:   "abilities: {lab/publish-post: {requires: [publish_posts]}, lab/delete-post: {requires: [delete_posts]}}",
		Agents: "asker: {user: administrator, grant: [delete_posts], grant_with_approval: [publish_posts], tools: {allow: [lab/*]}}",
	})
	asker := g.Agent(t, "asker")
	publish, remove := "POST "+runURL("lab/publish-post")+" ", "DELETE "+runURL("lab/delete-post")
	for request, field := range map[string]string{
		publish + `{"input":{"title":5}}`:             "input.title",
		publish + `{"input":{"title":""}}`:            "input.title",
		publish + `{"input":{}}`:                      "input.title",
		publish + `{"input":{"title":"a","extra":1}}`: "input.extra",
		publish + `{}`:                                "input",
		remove + "?input[id]=seven":                   "input.id",
	} {
		expect(t, asker, enforce.InvalidInput, request).WantFields(t, map[string]string{"data.field": field})
	}
	if pending, err := g.Operator().Approvals.Pending(t.Context()); len(pending) != 0 || err != nil {
		t.Errorf("%d invalid calls are held, %v", len(pending), err)
	}
	// Input that travels in the query is valid a second time, too.
	for _, request := range []string{remove + "?input[id]={own_draft_post}", remove + ` {"input":{"id":{own_publish_post}}}`} {
		acceptAs(t, g, heldID(t, asker, request), approval.Accepted)
		expect(t, asker, passes, request).WantFields(t, map[string]string{"deleted": "true"})
	}
}

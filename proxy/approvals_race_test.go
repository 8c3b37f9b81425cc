package proxy_test

import (
	"testing"

	"wp-agent-gateway/internal/gatewaytest"
	"wp-agent-gateway/internal/wptest"
)

func TestARetryIsNotRefusedForWhatItsOwnApprovalJustDid(t *testing.T) {
	// Once the draft is published, this agent may not edit it.
	site := wptest.Open(t)
	relay := startSiteRelay(t, site)
	g := gatewaytest.Start(t, site, gatewaytest.Config{URL: relay.URL, Agents: `
asker: {user: administrator, grant: [edit_posts, delete_posts], grant_with_approval: [publish_posts]}`})
	asker, second := g.Agent(t, "asker"), secondGateway(t, g)
	id := heldID(t, asker, publishDraft)
	// After a reload the retry has the site described, between its first look at the approval and its lock.
	if err := g.Reload(); err != nil {
		t.Fatal(err)
	}
	relay.beforeNext.Store(new(func() {
		if _, err := second.Desk().Accept(t.Context(), "operator", id); err != nil {
			t.Error(err)
		}
	}))
	if reply := expect(t, asker, passes, publishDraft); reply.Header.Get("Idempotent-Replayed") != "true" {
		t.Errorf("the retry ran for itself: %v", reply)
	}
}

package proxy_test

import (
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAnEditCannotSlipInWhileAnotherProcessPublishes(t *testing.T) {
	g, asker := startAsker(t, "")
	g.Reconfigure(t, gatewaytest.Config{Agents: "asker: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts]}"})
	id, second := heldID(t, asker, publishDraft), secondGateway(t, g)
	accepted := acceptSlowly(t, g.Site, second, id)
	reply := asker.Do(t, "POST", postsURL+"/{own_draft_post}", `{"content":"unreviewed"}`)
	if err := <-accepted; err != nil || reply.Reason() != enforce.CapabilityNotPermitted {
		t.Errorf("%v, %v", reply, err)
	}
	if rows := g.Site.Rows(t, "SELECT 1 FROM wp_posts WHERE post_content = 'unreviewed'"); len(rows) > 0 {
		t.Error("the edit was stored")
	}
}

func TestAKeyGetsAnAcceptedCallsOutcomeAfterOthersHaveForgottenIt(t *testing.T) {
	g, asker := startAsker(t, "approvals: {remember: 1s}")
	const create = "POST " + postsURL + ` {"title":"keyed","status":"publish"}`
	acceptAs(t, g, heldID(t, asker, create, "Idempotency-Key", "k"), approval.Accepted)
	time.Sleep(1100 * time.Millisecond)
	if reply := expect(t, asker, passes, create, "Idempotency-Key", "k"); reply.Header.Get("Idempotent-Replayed") != "true" {
		t.Errorf("%v", reply)
	}
	heldID(t, asker, create, "Idempotency-Key", "another")
}

func TestALargeCallThatItsAgentVoidsIsNotKept(t *testing.T) {
	g, asker := startAsker(t, "")
	large := "POST " + postsURL + `/{own_draft_post} {"status":"publish","content":"` + strings.Repeat("word ", 40_000) + `"}`
	first := heldID(t, asker, large)
	asker.Allowed(t, "POST", postsURL+"/{own_draft_post}", `{"title":"touched"}`)
	heldID(t, asker, large)
	if sealed, err := g.State.Store.HeldCall(t.Context(), first); err != nil || len(sealed) > store.SmallApproval {
		t.Errorf("%d bytes are kept: %v", len(sealed), err)
	}
	asker.Allowed(t, "GET", "/_gateway/v1/approvals/"+first, "").WantFields(t, map[string]string{"status": "void"})
}

// acceptSlowly returns while an approved publication dawdles between its look-up and its save.
func acceptSlowly(t *testing.T, site *wptest.Site, g *proxy.Gateway, id string) <-chan error {
	t.Helper()
	site.Plugin(t, "dawdle", `add_filter('rest_pre_insert_post', function ($post) {
		if (($post->post_status ?? '') === 'publish') { update_option('dawdling', 1); sleep(1); }
		return $post;
	});`)
	accepted := make(chan error)
	go func() {
		_, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id)
		accepted <- err
	}()
	testkit.Eventually(t, "the publication", func() bool { return len(site.Rows(t, "SELECT 1 FROM wp_options WHERE option_name = 'dawdling'")) > 0 })
	return accepted
}

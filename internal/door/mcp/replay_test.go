package mcp_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

const replayedMark = "result._meta.wp-agent-gateway/replayed"

func TestARetryWithItsKeyGetsTheFirstResultMarkedAsAReplay(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person})
	register(t, g, `$add('x/fails', ['meta' => ['show_in_rest' => true], 'execute_callback' => fn(): WP_Error => new WP_Error('half_way', '', ['status' => 409])]);`)
	store(t, g, "{own_draft_post}", "one two")
	agent := g.Agent(t, "person")
	for key, message := range map[string]string{
		"a passage that goes":  toolCall("post-update", `{"id":{own_draft_post},"old_text":"one","new_text":"1"}`),
		"a passage that stays": toolCall("post-update", `{"id":{own_draft_post},"old_text":"two","new_text":"two 3"}`),
		"an ability":           toolCall("lab-draft-post", `{"title":"a"}`),
		"an ability's error":   toolCall("x-fails", `{}`),
	} {
		first := post(t, agent, message, "Idempotency-Key", key)
		if first.Get(replayedMark) != nil || first.Get("result.content.1") != nil {
			t.Errorf("%s is marked the first time: %v", key, first)
		}
		g.Site.Requests(t)
		again := post(t, agent, message, "Idempotency-Key", key)
		for _, same := range []string{"result.isError", "result.structuredContent.id", "result._meta.wp-agent-gateway/error.code"} {
			if again.Text(same) != first.Text(same) {
				t.Errorf("%s: %s differs in %v and %v", key, same, first, again)
			}
		}
		if again.Text(replayedMark) != "true" || !strings.Contains(again.Text("result.content.1.text"), "Nothing was sent") || again.Header.Get("Idempotent-Replayed") != "true" {
			t.Errorf("%s is not marked as a replay: %v", key, again)
		}
		if records, sent := g.Records(t, again), g.Site.Requests(t); len(records) != 1 || records[0].Reason != "repeated" || len(sent) > 0 {
			t.Errorf("%s: the retry is recorded as %+v, and sent %+v", key, records, sent)
		}
	}
	other := post(t, agent, toolCall("post-update", `{"id":{own_draft_post},"old_text":"1","new_text":"one"}`), "Idempotency-Key", "a passage that goes")
	if !strings.Contains(other.Text("result.content.0.text"), "used for a different call") {
		t.Errorf("another edit under a used key got %v", other)
	}
	if got := g.Site.Rows(t, "SELECT post_content FROM wp_posts WHERE ID = ?", g.Site.IDs["own_draft_post"])[0][0]; got != "1 two 3" {
		t.Errorf("the post holds %q", got)
	}
}

func TestAPassageEditThatWasApprovedIsNotAskedForAgainUnderItsKey(t *testing.T) {
	const name = "{others_publish_post}"
	g := start(t, gatewaytest.Config{Agents: supervised})
	store(t, g, name, "Hello<!-- hush -->")
	agent := g.Agent(t, "supervised")
	edit := func() gatewaytest.Reply {
		return post(t, agent, toolCall("post-update", `{"id":`+name+`,"old_text":"Hello","new_text":"Hello, you"}`), "Idempotency-Key", "k")
	}
	held := gatewaytest.Reply{Body: rawjson.At(edit().Body, "result", "_meta", mcp.DetailKey)}
	acceptAndFind(t, g, mcptest.Result{Reply: held}, name, "Hello, you<!-- hush -->")
	before := g.Site.Fingerprint(t)
	if again := edit(); again.Text(replayedMark) != "true" || again.Get("result.isError") != nil || g.Site.Fingerprint(t) != before {
		t.Errorf("the retry got %v", again)
	} else if strings.Contains(string(again.Body), "hush") {
		t.Errorf("the retry shows markup that needs approval to read: %v", again)
	}
}

package mcp_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
)

const notification = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`

func batch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

func TestEachMessageOfABatchIsAnsweredCountedAndRecordedInOrder(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer + "  rate_limit: {limit: 6, per: 1h}"})
	agent := g.Agent(t, "writer")
	reply := post(t, agent, batch(
		toolCall("post-create", `{"title":"a"}`),
		notification,
		toolCall("post-create", `{"title":"same id"}`),
		`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{}}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/run"}`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":5}}`,
		`{"jsonrpc":"2.0","id":4,"method":"ping"}`,
	))
	var answers, records []string
	for i := 0; reply.Get(fmt.Sprint(i)) != nil; i++ {
		answers = append(answers, reply.Text(fmt.Sprint(i, ".result.structuredContent.title"))+reply.Text(fmt.Sprint(i, ".error.code")))
	}
	if got := strings.Join(answers, ", "); got != "a, same id, -32601, -32601, -32602, -32000" {
		t.Errorf("answered %s: %v", got, reply)
	}
	for _, r := range recordsOf(t, agent) {
		records = append(records, r.Method+" "+string(r.Phase)+r.Reason)
	}
	const want = "POST running, POST success, notifications/cancelled , POST running, POST success, subscriptions/listen , " +
		"tools/run invalid_input, tools/call invalid_input, ping rate_limited"
	if got := strings.Join(records, ", "); got != want {
		t.Errorf("recorded %s", got)
	}
	if reply := post(t, agent, batch(notification, notification)); reply.Status != http.StatusAccepted || len(reply.Body) > 0 {
		t.Errorf("notifications alone got %v", reply)
	}
}

func TestAnIdempotencyKeyNamesEachWriteOfItsRequest(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person, Site: "abilities: {x/by-get: {requires: [read], write: true}}"})
	register(t, g, `$add('x/by-get', ['execute_callback' => fn(): int => wp_insert_post(['post_title' => 'keyed c'])]);`)
	agent := g.Agent(t, "person")
	for range 2 {
		reply := post(t, agent, batch(toolCall("post-create", `{"title":"keyed a"}`), toolCall("post-create", `{"title":"keyed b"}`), toolCall("x-by-get", `{}`)), "Idempotency-Key", "k")
		made := g.Site.Rows(t, "SELECT post_title FROM wp_posts WHERE post_title LIKE 'keyed%' ORDER BY ID")
		if got := fmt.Sprint(made); got != "[[keyed a] [keyed b] [keyed c]]" || strings.Contains(string(reply.Body), "isError") {
			t.Errorf("made %s: %v", got, reply)
		}
	}
}

package mcp_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

func TestOnlyTheDeclaredCapabilitiesHaveMethods(t *testing.T) {
	agent := start(t, gatewaytest.Config{Agents: writer}).Agent(t, "writer")
	for method, code := range map[string]string{
		"ping": "", "tools/list": "",
		"prompts/list": "-32601", "prompts/get": "-32601", "completion/complete": "-32601", "logging/setLevel": "-32601",
		"resources/list": "-32601", "resources/templates/list": "-32601", "resources/read": "-32601", "resources/subscribe": "-32601",
	} {
		reply := post(t, agent, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{}}`)
		if reply.Status != http.StatusOK || reply.Text("error.code") != code {
			t.Errorf("%s: got %v, want the code %q", method, reply, code)
		}
	}
}

func TestAnAgentDraftsIsRefusedPublishingAndHasADeletionHeld(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer})
	client := mcptest.Connect(t, g.Agent(t, "writer"))

	names := client.Names(t)
	for name, want := range map[string]bool{
		"post-list": true, "post-create": true, "post-delete": true, "site-briefing": true, "lab-count-posts": true, "lab-draft-post": true,
		"media-upload": false, "comment-set_status": false, "wc-product-list": false, "lab-publish-post": false, "core-get-site-info": false,
	} {
		if slices.Contains(names, name) != want {
			t.Errorf("%s: offered is not %v in %v", name, want, names)
		}
	}

	id := client.Allowed(t, "post-create", `{"title":"Hello"}`).Text("id")
	status := func() string { return g.Site.Rows(t, "SELECT post_status FROM wp_posts WHERE ID = ?", id)[0][0] }
	if status() != "draft" {
		t.Fatalf("the post is %s", status())
	}
	says(t, client.Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":`+id+`,"status":"publish"}`), `"publish_posts"`, "will not help")

	held := client.Refused(t, enforce.ApprovalRequired, "post-delete", `{"id":`+id+`}`)
	approval := held.Text("data.approval.id")
	says(t, held, approval, "no need to retry")
	if again := client.Refused(t, enforce.ApprovalRequired, "post-delete", `{"id":`+id+`}`); again.Text("data.approval.id") != approval {
		t.Errorf("the same call was held twice: %v", again)
	}
	if _, err := g.Operator().Accept(t.Context(), operator.Named("operator"), approval); err != nil || status() != "trash" {
		t.Fatalf("after accepting, the post is %s: %v", status(), err)
	}
	if got := client.Allowed(t, "approval-status", `{"id":"`+approval+`"}`); got.Text("status") != "accepted" {
		t.Errorf("the agent was told %v", got)
	}
}

func says(t *testing.T, result mcptest.Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part == "" || !strings.Contains(result.Said, part) {
			t.Errorf("%q is missing from: %s", part, result.Said)
		}
	}
}

func TestEveryProtocolVersionWorksWithoutASession(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer})
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		agent := g.Agent(t, "writer")
		client := mcptest.ConnectIn(t, agent, version)
		if got := client.InitializeResult().ProtocolVersion; got != version || client.ID() != "" {
			t.Errorf("asked for %s, got %s with the session %q", version, got, client.ID())
		}
		listed, err := client.ListTools(t.Context(), nil)
		if err != nil || len(listed.Tools) == 0 || version == "2026-07-28" && listed.CacheScope != "private" {
			t.Fatalf("%s: %+v, %v", version, listed, err)
		}
		client.Allowed(t, "lab-count-posts", `{}`)
		client.Refused(t, enforce.CapabilityNotPermitted, "post-create", `{"title":"x","status":"publish"}`)

		var got []string
		for _, r := range recordsOf(t, agent) {
			if r.Status != http.StatusMethodNotAllowed { // a client's try at a stream
				got = append(got, fmt.Sprint(r.Door, " ", r.Method, " ", r.Decision))
			}
		}
		want := []string{"mcp initialize allow", "mcp notifications/initialized allow"}
		if version == "2026-07-28" {
			want = []string{"mcp server/discover allow"}
		}
		if want = append(want, "mcp tools/list allow", "mcp GET allow", "mcp POST deny"); !slices.Equal(got, want) {
			t.Errorf("%s: recorded %q, want %q", version, got, want)
		}
	}
}

func TestAToolThatIsNotListedDoesNotRun(t *testing.T) {
	g := start(t, gatewaytest.Config{Site: "abilities: {lab/publish-post: {requires: [publish_posts]}}", Agents: `
gated: {user: administrator, grant: [edit_posts]}
denied: {user: administrator, grant: [edit_posts], tools: {allow_write_tools: true, deny: ["post.*", system.ping, lab/draft-post]}}
only: {user: administrator, grant: [edit_posts], tools: {only: [term.list]}}
open: {user: administrator, grant: [edit_posts], tools: {allow_write_tools: true}}
visitor: {}`})
	const title = `{"title":"x"}`
	for _, row := range []struct {
		agent, only, tool, arguments string
		reason                       enforce.Reason
	}{
		{"gated", "", "post-create", title, enforce.ToolNotPermitted},
		{"gated", "", "lab-draft-post", title, enforce.ToolNotPermitted},
		{"denied", "", "post-create", title, enforce.ToolNotPermitted},
		{"denied", "", "post-list", `{}`, enforce.ToolNotPermitted},
		{"denied", "", "system-ping", `{}`, enforce.ToolNotPermitted},
		{"denied", "", "lab-draft-post", title, enforce.ToolNotPermitted},
		{"only", "", "lab-count-posts", `{}`, enforce.ToolNotPermitted},
		{"only", "", "site-briefing", `{}`, enforce.ToolNotPermitted},
		{"open", "", "lab-publish-post", title, enforce.CapabilityNotPermitted},
		{"open", "", "lab-undeclared-write", title, enforce.Unmapped},
		{"open", "read", "post-create", title, enforce.CapabilityNotPermitted},
		{"visitor", "", "content-scheduled", `{}`, enforce.CapabilityNotPermitted},
	} {
		client := mcptest.Connect(t, g.Agent(t, row.agent, strings.Fields(row.only)...))
		if slices.Contains(client.Names(t), row.tool) {
			t.Errorf("%s is offered %s", row.agent, row.tool)
		}
		client.Refused(t, row.reason, row.tool, row.arguments)
	}
	if names := mcptest.Connect(t, g.Agent(t, "only")).Names(t); !slices.Equal(names, []string{"term-list"}) {
		t.Errorf("tools.only left %v", names)
	}
}

func TestAnAgentThatIsStoppedGetsToolErrors(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer + "hasty: {user: administrator, rate_limit: {limit: 2, per: 1h}}"})
	client := mcptest.Connect(t, g.Agent(t, "writer"))
	if _, err := g.Operator().Suspend(t.Context(), operator.Named("operator"), "writer", ""); err != nil {
		t.Fatal(err)
	}
	says(t, client.Refused(t, enforce.AgentSuspended, "post-create", `{"title":"x"}`), "until an operator resumes")
	if _, err := client.ListTools(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "suspended") {
		t.Errorf("a suspended agent's list: %v", err)
	}

	hasty := mcptest.Connect(t, g.Agent(t, "hasty"))
	hasty.Allowed(t, "site-briefing", `{}`) // its calls to the site count as one request
	says(t, hasty.Refused(t, enforce.RateLimited, "post-list", `{}`), "Do not try again for")
}

func TestABadRequestGetsAnErrorThatNamesTheCause(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer, Top: "public_url: https://agents.example.com"})
	agent, create := g.Agent(t, "writer"), toolCall("post-create", `{"title":"x"}`)
	for _, row := range []struct {
		name, body  string
		header      []string
		status      int
		code, cause string
	}{
		{"no token", create, []string{"Authorization", ""}, 401, "-32000", "Authorization: Bearer"},
		{"another origin", create, []string{"Origin", "https://evil.example"}, 403, "-32000", "Origin"},
		{"the address that was dialled", create, []string{"Origin", g.URL}, 403, "-32000", "Origin"},
		{"a sandboxed page", create, []string{"Origin", "null"}, 403, "-32000", "Origin"},
		{"cut short", create[:40], nil, 400, "-32700", "JSON"},
		{"empty", "", []string{"Content-Type", "application/json"}, 400, "-32700", "JSON"},
		{"a key twice", toolCall("post-create", `{"status":"draft","status":"publish"}`), nil, 400, "-32700", "status"},
		{"too deep", toolCall("post-create", strings.Repeat("[", 600)+strings.Repeat("]", 600)), nil, 413, "-32600", "limits.depth"},
		{"too large", toolCall("post-create", `{"title":"`+strings.Repeat("x", 16<<20)+`"}`), nil, 413, "-32600", "limits.body"},
		{"too many", "[" + strings.Repeat(create+",", 25) + create + "]", nil, 413, "-32600", "more than 25"},
		{"no message", `{"hello":1}`, nil, 400, "-32600", "version"},
		{"not JSON by its type", create, []string{"Content-Type", "text/plain"}, 415, "-32600", "application/json"},
		{"unknown version", create, []string{"Mcp-Protocol-Version", "1999-01-01"}, 400, "-32600", "version"},
		{"unknown method", `{"jsonrpc":"2.0","id":1,"method":"tools/run"}`, nil, 200, "-32601", "tools/run"},
		{"params of the wrong type", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":5}}`, nil, 200, "-32602", "name"},
		{"a batch in a batch", "[[" + create + "]]", nil, 400, "-32600", "malformed"},
		{"a batch in a version without them", "[" + create + "]", []string{"Mcp-Protocol-Version", "2025-06-18"}, 400, "-32600", "batching"},
		{"unknown tool", toolCall("post.create", `{}`), nil, 200, "-32602", "tools/list"},
	} {
		t.Run(row.name, func(t *testing.T) {
			before := g.Site.Fingerprint(t)
			reply := post(t, agent, row.body, row.header...)
			if reply.Status != row.status || reply.Text("jsonrpc") != "2.0" || reply.Text("error.code") != row.code || !strings.Contains(reply.Text("error.message"), row.cause) {
				t.Errorf("got %v, want %d, %s and %q", reply, row.status, row.code, row.cause)
			}
			if challenge := reply.Header.Get("WWW-Authenticate"); (challenge != "") != (row.status == http.StatusUnauthorized) {
				t.Errorf("WWW-Authenticate is %q", challenge)
			}
			if records := g.Records(t, reply); len(records) != 1 || records[0].Decision != audit.Deny || records[0].Door != audit.MCP {
				t.Errorf("recorded %+v", records)
			}
			if g.Site.Fingerprint(t) != before {
				t.Error("the database changed")
			}
		})
	}
	if reply := post(t, agent, create, "Origin", "https://agents.example.com"); reply.Text("result.structuredContent.status") != "draft" {
		t.Errorf("from the gateway's own origin: %v", reply)
	}
	for _, method := range []string{"GET", "DELETE"} {
		if reply := agent.Do(t, method, "/mcp", ""); reply.Status != http.StatusMethodNotAllowed || reply.Header.Get("Allow") != "POST" {
			t.Errorf("%s: %v", method, reply)
		}
	}
}

func TestEachMessageOfABatchIsJudged(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer})
	publish := strings.Replace(toolCall("post-create", `{"title":"batch","status":"publish"}`), `"id":7`, `"id":8`, 1)
	reply := post(t, g.Agent(t, "writer"), "["+toolCall("post-create", `{"title":"batch"}`)+","+publish+"]")
	failed := map[string]string{reply.Text("0.id"): reply.Text("0.result.isError"), reply.Text("1.id"): reply.Text("1.result.isError")}
	made := g.Site.Rows(t, "SELECT post_status FROM wp_posts WHERE post_title = 'batch'")
	if got := fmt.Sprint(failed, made); got != "map[7: 8:true] [[draft]]" {
		t.Errorf("got %s from %v", got, reply)
	}
}

func TestTheBodyDecidesWhatTheHeadersMisstate(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer})
	before := g.Site.Fingerprint(t)
	reply := post(t, g.Agent(t, "writer"), toolCall("lab-publish-post", `{"title":"x"}`),
		"Mcp-Protocol-Version", "2025-06-18", "Mcp-Method", "tools/list", "Mcp-Name", "post-list")
	if reply.Text("result.isError") != "true" || g.Site.Fingerprint(t) != before {
		t.Errorf("got %v", reply)
	}
}

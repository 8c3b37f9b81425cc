package adapter_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
)

func runURL(ability string) string { return "/wp-json/wp-abilities/v1/abilities/" + ability + "/run" }

// gist is what a request's records say, but for what must differ between doors.
func gist(t *testing.T, g *gatewaytest.Gateway, reply gatewaytest.Reply, door audit.Door) string {
	t.Helper()
	var text strings.Builder
	for _, r := range g.Records(t, reply) {
		if r.Door != door {
			t.Errorf("the door is %q, want %q", r.Door, door)
		}
		fmt.Fprintln(&text, r.Decision, r.Reason, r.Phase, r.Status, r.Method, r.Route, r.AbilityName, r.RequiredCapabilities, r.Write, string(r.Parameters))
	}
	return strings.ReplaceAll(text.String(), `"`, "") // REST's DELETE carries a number in the query, as text
}

func TestAnAbilityGetsTheSameVerdictAndRecordAsByREST(t *testing.T) {
	g := start(t, siteRules)
	for _, row := range []struct {
		agent, method, ability, input string
		reason                        enforce.Reason
	}{
		{"reader", "GET", "lab/count-posts", `{}`, passes},
		{"reader", "POST", "lab/draft-post", `{"title":"a"}`, enforce.ToolNotPermitted},
		{"drafter", "POST", "lab/draft-post", `{"title":"a","api_key":"secret"}`, passes},
		{"drafter", "POST", "lab/draft-post", `{"title":""}`, enforce.InvalidInput},
		{"drafter", "POST", "lab/publish-post", `{"title":"a"}`, enforce.CapabilityNotPermitted},
		{"drafter", "POST", "lab/undeclared-write", `{"title":"a"}`, enforce.Unmapped},
		{"drafter", "DELETE", "lab/delete-post", `{"id":{own_draft_post}}`, enforce.CapabilityNotPermitted},
		{"cleaner", "DELETE", "lab/delete-post", `{"id":{own_draft_post}}`, enforce.ApprovalRequired},
		{"person", "POST", "lab/undeclared-write", `{"title":"a"}`, passes},
	} {
		t.Run(row.agent+" "+row.ability, func(t *testing.T) {
			body := `{"input":` + row.input + `}`
			if row.input == `{}` {
				body = ""
			}
			rest := g.Agent(t, row.agent).Do(t, row.method, runURL(row.ability), body)
			want := gist(t, g, rest, audit.REST)
			for url, message := range map[string]string{
				defaultURL: execute(row.ability, row.input),
				customURL:  toolCall(strings.Replace(row.ability, "/", "-", 1), row.input),
			} {
				reply := open(t, g, row.agent, url).expect(t, row.reason, message)
				if got := gist(t, g, reply, audit.MCP); got != want {
					t.Errorf("%s recorded\n%swhere REST recorded\n%s", url, got, want)
				}
				if reply.Status != http.StatusOK || reply.Text("id") != "7" || (row.reason != passes) != (reply.Text("result.isError") == "true") {
					t.Errorf("%s: %v, want a tool's result", url, reply)
				}
			}
		})
	}
}

func TestOneBudgetCoversEveryDoor(t *testing.T) {
	g := start(t, siteRules)
	byDefault, byCustom := open(t, g, "thrifty", defaultURL), open(t, g, "thrifty", customURL)
	byDefault.Allowed(t, "POST", runURL("lab/draft-post"), `{"input":{"title":"a"}}`)
	byDefault.expect(t, passes, execute("lab/draft-post", `{"title":"b"}`))
	// What fails may have done its work.
	byCustom.send(t, toolCall("lab-fails", `{}`)).WantFields(t, map[string]string{"result.isError": "true"})

	reply := byCustom.expect(t, enforce.BudgetExhausted, toolCall("lab-draft-post", `{"title":"c"}`))
	if text := reply.Text("result.content.0.text"); !strings.Contains(text, "Do not try again for") {
		t.Errorf("%q does not say when to retry", text)
	}
	byDefault.Refused(t, enforce.BudgetExhausted, "POST", runURL("lab/draft-post"), `{"input":{"title":"d"}}`)
}

func TestAFailureIsNeverRecordedAsASuccess(t *testing.T) {
	g := start(t, siteRules)
	byDefault, byCustom := open(t, g, "drafter", defaultURL), open(t, g, "drafter", customURL)
	for _, row := range []struct {
		session
		message, says string
		phase         audit.Phase
		status        int
	}{
		{byDefault, execute("lab/fails", `{}`), "It failed after its work.", audit.Error, 422},
		{byCustom, toolCall("lab-fails", `{}`), "It failed after its work.", audit.Error, 422},
		{byCustom, toolCall("lab-forbidden", `{}`), "", audit.Error, 422},
		{byDefault, execute("shop/order-list", `{}`), "shop/order-list", audit.Error, 422},
		{byCustom, toolCall("lab-dies", `{}`), "The write may have happened", audit.Unknown, 500},
	} {
		reply := row.send(t, row.message)
		if reply.Text("result.isError") != "true" || !strings.Contains(reply.Text("result.content.0.text"), row.says) {
			t.Errorf("%s: %v, want a tool error that says %q", row.message, reply, row.says)
		}
		if record := lastRecord(t, g, reply); record.Phase != row.phase || record.Status != row.status {
			t.Errorf("%s is recorded as %s with %d, want %s with %d", row.message, record.Phase, record.Status, row.phase, row.status)
		}
	}
	if got := runs(t, g, "lab/dies"); got != "1" {
		t.Errorf("the write that died ran %s times", got)
	}
}

func TestAHeldCallRunsOnceWhenAccepted(t *testing.T) {
	g := start(t, siteRules)
	for _, row := range []struct{ url, post, message, deleted string }{
		{defaultURL, "own_draft_post", execute("lab/delete-post", `{"id":{own_draft_post}}`), "result.structuredContent.data.deleted"},
		{customURL, "own_publish_post", toolCall("lab-delete-post", `{"id":{own_publish_post}}`), "result.structuredContent.deleted"},
	} {
		s := open(t, g, "cleaner", row.url)
		held := s.expect(t, enforce.ApprovalRequired, row.message)
		id := detail(held).Text("data.approval.id")
		if id == "" || !strings.Contains(held.Text("result.content.0.text"), id) || held.Get("result.structuredContent") != nil {
			t.Fatalf("%v, want only a text that names the approval", held)
		}
		detail(s.expect(t, enforce.ApprovalRequired, row.message)).WantFields(t, map[string]string{"data.approval.id": id})

		g.Restart(t) // and so with another session at the site
		if a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Accepted {
			t.Fatalf("accepting left %+v, %v", a, err)
		}
		if rows := g.Site.Rows(t, "SELECT ID FROM wp_posts WHERE ID = ?", g.Site.IDs[row.post]); len(rows) != 0 {
			t.Errorf("%s is still there", row.post)
		}
		g.Site.Requests(t)
		if _, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id); !errors.Is(err, approval.ErrDecided) {
			t.Errorf("accepting again gave %v", err)
		}
		s.expect(t, passes, strings.Replace(row.message, `"id":7`, `"id":"later"`, 1)).WantFields(t, map[string]string{"id": "later", row.deleted: "true"})
		s.Allowed(t, "GET", "/_gateway/v1/approvals/"+id, "").WantFields(t, map[string]string{"status": "accepted", "result.body." + row.deleted: "true"})
		if sent := g.Site.Requests(t); len(sent) != 0 {
			t.Errorf("the site was sent %+v after the call had run", sent)
		}
	}
}

func TestAHeldCallIsVoidOnceItsNameMeansSomethingElse(t *testing.T) {
	g := start(t, siteRules)
	for _, servers := range []string{"", "mcp_servers: [{route: /acme/v1/tools, tools: {lab-delete-post: lab/count-posts}}]"} {
		g.Reconfigure(t, gatewaytest.Config{Site: siteRules, Agents: agents})
		held := open(t, g, "cleaner", customURL).expect(t, enforce.ApprovalRequired, toolCall("lab-delete-post", `{"id":{own_draft_post}}`))
		g.Reconfigure(t, gatewaytest.Config{Site: abilityRules + servers, Agents: agents})
		before := g.Site.Fingerprint(t)
		a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), detail(held).Text("data.approval.id"))
		if err != nil || a.Status != approval.Void || g.Site.Fingerprint(t) != before {
			t.Errorf("with %q, accepting left %+v, %v, want it void and nothing changed", servers, a, err)
		}
	}
}

func TestARepeatWithItsKeyRunsOnce(t *testing.T) {
	g := start(t, siteRules)
	s := open(t, g, "drafter", defaultURL)
	first := s.expect(t, passes, execute("lab/draft-post", `{"title":"once"}`), "Idempotency-Key", "k")
	second := s.expect(t, passes, execute("lab/draft-post", `{"title":"once"}`), "Idempotency-Key", "k")
	if posts := postsTitled(t, g, "once"); posts != 1 || string(mcp.MarkReplayed(first.Body)) != string(second.Body) {
		t.Errorf("%d posts, from %v and %v", posts, first, second)
	}
	if mark := "result._meta.wp-agent-gateway/replayed"; first.Get(mark) != nil || second.Text(mark) != "true" || !strings.Contains(second.Text("result.content.1.text"), "Nothing was sent") {
		t.Errorf("got %v and %v, want only the second marked as a replay", first, second)
	}
}

func TestPromptsAndResourcesAreJudgedAsTheirAbilities(t *testing.T) {
	g := start(t, siteRules)
	s := open(t, g, "reader", defaultURL)
	s.expect(t, passes, request("resources/read", `{"uri":"lab://open"}`)).WantFields(t, map[string]string{"result.contents.0.text": "open"})
	s.expect(t, passes, request("prompts/get", `{"name":"lab-open-prompt","arguments":{"topic":"tea"}}`)).WantFields(t,
		map[string]string{"result.messages.0.content.text": "tea"})

	s.expect(t, passes, request("prompts/get", `{"name":"lab-open-prompt"}`))

	for message, ability := range map[string]string{
		request("resources/read", `{"uri":"lab://closed"}`):                              "lab/closed-resource",
		request("prompts/get", `{"name":"lab-closed-prompt"}`):                           "lab/closed-prompt",
		execute("lab/closed-resource", `{}`):                                             "lab/closed-resource",
		toolCall("mcp-adapter-get-ability-info", `{"ability_name":"lab/closed-prompt"}`): "lab/closed-prompt",
	} {
		detail(s.expect(t, enforce.CapabilityNotPermitted, message)).WantFields(t, map[string]string{"data.ability_name": ability, "data.required_capability": "manage_options"})
	}
	s.expect(t, enforce.InvalidInput, request("prompts/get", `{"name":"lab-open-prompt","arguments":{"topic":[]}}`))
	s.expect(t, passes, toolCall("mcp-adapter-get-ability-info", `{"ability_name":"lab/count-posts"}`)).WantFields(t, map[string]string{"result.structuredContent.name": "lab/count-posts"})
}

func TestInputThatIsNoObjectTravelsWrapped(t *testing.T) {
	s := open(t, start(t, siteRules), "reader", customURL)
	s.expect(t, passes, toolCall("lab-echo", `{"input":"é \"a\""}`)).WantFields(t, map[string]string{"result.structuredContent.result": `é "a"`})
	s.expect(t, enforce.InvalidInput, toolCall("lab-echo", `{"input":1}`))
	s.expect(t, enforce.InvalidInput, toolCall("lab-echo", `{"input":"a","more":1}`))
}

func TestARuleForAServersRouteOnlyAdds(t *testing.T) {
	g := start(t, siteRules+`routes: [{match: "POST /acme/v1/tools", requires: [edit_posts]}]`)
	session{Agent: g.Agent(t, "reader"), url: customURL}.expect(t, enforce.CapabilityNotPermitted, hello)
	s := open(t, g, "drafter", customURL)
	s.expect(t, passes, toolCall("lab-count-posts", `{}`))
	s.expect(t, enforce.CapabilityNotPermitted, toolCall("lab-publish-post", `{"title":"a"}`))
}

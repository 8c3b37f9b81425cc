package adapter_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/rawjson"
)

func TestEveryReleaseListsRunsAndHolds(t *testing.T) {
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			g := startRelease(t, release, siteRules)
			byDefault, byCustom := open(t, g, "cleaner", defaultURL), open(t, g, "cleaner", customURL)
			for _, row := range []struct {
				session
				message, path, want string
			}{
				{byCustom, request("tools/list", `{}`), "result.tools", "lab-draft-post"},
				{byCustom, request("tools/list/all", `{}`), "result.tools", "lab-draft-post"},
				{byDefault, request("prompts/list", `{}`), "result.prompts", "lab-open-prompt"},
				{byDefault, request("resources/list", `{}`), "result.resources", "lab://open"},
				{byDefault, request("resources/templates/list", `{}`), "result", `"resourceTemplates":[]`},
				{byDefault, toolCall("mcp-adapter-discover-abilities", `{}`), "result.structuredContent", "draft-post"},
				{byDefault, request("prompts/get", `{"name":"lab-open-prompt","arguments":{"topic":"tea"}}`), "result.messages", "tea"},
				{byDefault, request("resources/read", `{"uri":"lab://open"}`), "result.contents", "open"},
				{byDefault, execute("lab/count-posts", `{}`), "result.structuredContent.data", "posts"},
				{byCustom, toolCall("lab-draft-post", `{"title":"a"}`), "result.structuredContent", "id"},
			} {
				got := string(rawjson.At(row.expect(t, passes, row.message).Body, strings.Split(row.path, ".")...))
				if !strings.Contains(strings.ReplaceAll(got, `\/`, "/"), row.want) {
					t.Errorf("%s gave %s, want %s in it", row.message, got, row.want)
				}
			}
			byCustom.expect(t, enforce.Unmapped, toolCall("twin-by-label", `{}`))

			held := byCustom.expect(t, enforce.ApprovalRequired, toolCall("lab-delete-post", `{"id":{own_draft_post}}`))
			loseSessions(t, g)
			if a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), detail(held).Text("data.approval.id")); err != nil || a.Status != approval.Accepted {
				t.Errorf("accepting left %+v, %v", a, err)
			}
			if rows := g.Site.Rows(t, "SELECT ID FROM wp_posts WHERE ID = ?", g.Site.IDs["own_draft_post"]); len(rows) != 0 {
				t.Error("the post is still there")
			}

			loseSessions(t, g)
			if byDefault.expect(t, passes, execute("lab/draft-post", `{"title":"once"}`)); postsTitled(t, g, "once") != 1 {
				t.Error("after a lost session, the write did not run just once")
			}
		})
	}
}

func TestOnlyAnErrorsCodeGivesABudgetBack(t *testing.T) {
	const rules = abilityRules + "mcp_servers: [{route: /acme/v1/tools, tools: {gone: lab/draft-post}}]"
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			g := startRelease(t, release, rules)
			s := open(t, g, "thrifty", customURL)
			// A missing tool has a code, which since 0.7 is the one that 0.4 has for a lost session.
			if reply := s.send(t, toolCall("gone", `{"title":"a"}`)); reply.Get("error.code") == nil || lastRecord(t, g, reply).Phase != audit.Error {
				t.Errorf("a missing tool gave %v", reply)
			}
			// A denial has only words.
			s.send(t, toolCall("lab-forbidden", `{}`)).WantFields(t, map[string]string{"result.isError": "true"})
			s.expect(t, passes, toolCall("lab-draft-post", `{"title":"b"}`))
			s.expect(t, passes, toolCall("lab-draft-post", `{"title":"c"}`))
			s.expect(t, enforce.BudgetExhausted, toolCall("lab-draft-post", `{"title":"d"}`))
		})
	}
}

func TestAPromptThatReturnsAnErrorOfTheAdaptersHasStillRun(t *testing.T) {
	g := startRelease(t, "0.4", siteRules)
	s := open(t, g, "thrifty", defaultURL)
	get := func(code string) string {
		return request("prompts/get", `{"name":"lab-relaying-prompt","arguments":{"code":"`+code+`"}}`)
	}
	for _, code := range []string{"-32602", "-32005", "-32008"} {
		s.send(t, get(code)).WantFields(t, map[string]string{"error.code": code})
	}
	s.expect(t, enforce.BudgetExhausted, get("1"))
	if got := runs(t, g, "lab/relaying-prompt"); got != "3" {
		t.Errorf("three calls ran it %s times", got)
	}
}

func TestAClientOfAnyAgeGetsAVersionThatItSpeaks(t *testing.T) {
	s := session{Agent: start(t, siteRules).Agent(t, "reader"), url: defaultURL}
	for proposed, want := range map[string]string{"2024-11-05": "2024-11-05", "2025-03-26": "2025-03-26", "2025-11-25": "2025-06-18", "x": "2025-06-18"} {
		s.send(t, strings.Replace(hello, "2025-11-25", proposed, 1)).WantFields(t, map[string]string{"result.protocolVersion": want})
	}
	// This tells a client of the protocol without sessions to fall back on initialize.
	s.expect(t, enforce.NotFound, request("server/discover", `{}`)).WantFields(t, map[string]string{"error.code": "-32601"})
}

func TestAServersToolsAreListedWithSchemasThatStrictClientsTake(t *testing.T) {
	list := open(t, start(t, siteRules), "drafter", customURL).expect(t, passes, request("tools/list", `{}`))
	if body := string(list.Body); strings.Contains(body, `"enum"`) || !strings.Contains(body, `One of: \"\", \"warm\".`) {
		t.Errorf("got %s", body)
	}
}

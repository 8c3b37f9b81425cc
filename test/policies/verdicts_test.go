package policies_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAPolicyDeniesOrHoldsAndIsNamed(t *testing.T) {
	site := wptest.Open(t)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agentWith("moderator", own, deny("after.type != 'comment'")+
		deny("before != null && changed.exists(f, f != 'status')")+"- {name: spam, when: \"after.status == 'spam'\", then: hold, because: A person marks spam}")})
	moderator := g.Agent(t, "moderator")
	held := comments + "/{held_comment}"

	moderator.Allowed(t, "GET", posts, "")
	reply := refused(t, moderator, `The policy "#1" refuses this call: Not that.`, "POST", posts, `{"title":"A"}`)
	if record := g.Records(t, reply)[0]; record.Policy != "#1" || record.Reason != "policy_denied" {
		t.Errorf("the record is %+v", record)
	}
	refused(t, moderator, `"#2"`, "POST", held, `{"content":"Rewritten"}`)
	moderator.Allowed(t, "POST", held, `{"status":"approve"}`)
	moderator.Allowed(t, "POST", comments, `{"post":{own_publish_post},"content":"Thank you"}`)

	reply = moderator.Refused(t, enforce.ApprovalRequired, "POST", held, `{"status":"SPAM"}`)
	if !strings.Contains(reply.Text("message"), "A person marks spam.") || g.Records(t, reply)[0].Policy != "spam" {
		t.Errorf("the hold does not name its policy: %s", reply)
	}
	moderator.Allowed(t, "DELETE", held, "")
}

func TestPoliciesAtEveryStep(t *testing.T) {
	site := openNewsroom(t)
	holdTitles := "- {name: titles, when: \"'title' in changed\", then: hold, because: Titles are checked.}\n"
	settings := func(late string) gatewaytest.Config {
		return gatewaytest.Config{Agents: agentWith("late", own, holdTitles+late) +
			agentWith("free", own, deny("call.route == '/nothing'")) +
			agentWith("news", own, deny("after.type == 'post' && (!(5 in after.categories) || before != null && !(5 in before.categories))")) +
			agentWith("pairs", own, deny("after.type == 'post' && after.status == 'publish' && 201 in after.categories")) +
			agentWith("visitor", "mode: enforce", "- {when: \"after.type == 'post' && !(5 in after.categories)\", then: deny, because: Only News., reads: true}") +
			agentWith("author", "user: author, role: author", deny("after.type == 'comment' && after.post == 1")+deny("after.type == 'attachment' && after.alt_text == ''")) +
			agentWith("sticky", own, deny("after.sticky")) +
			agentWith("observed", "user: editor, grant: [read]\n  mode: observe", deny("true")) +
			agentWith("reader", "user: administrator, grant: [edit_posts]",
				"- {when: \"after.type == 'post' && !(5 in after.categories)\", then: deny, because: Only News., reads: true}")}
	}
	g := gatewaytest.Start(t, site, settings(""))

	t.Run("a look-up is made only when it is needed", func(t *testing.T) {
		free, news := g.Agent(t, "free"), g.Agent(t, "news")
		count := func(a *gatewaytest.Agent, method, target, body string) int {
			site.Requests(t)
			a.Allowed(t, method, target, body)
			return len(site.Requests(t))
		}
		count(free, "GET", posts, "") // The site describes itself.
		for _, call := range [][3]string{
			{"POST", posts, `{"title":"A","categories":[5]}`}, {"POST", posts + "/111", `{"title":"A"}`}, {"GET", posts + "?_embed", ""},
			{"POST", "/wp-json/wp/v2/tags/204", `{"description":"A"}`}, {"POST", batch, items(posts+"/111", `{"title":"B"}`, posts+"/110", `{"title":"B"}`)},
		} {
			if without, with := count(free, call[0], call[1], call[2]), count(news, call[0], call[1], call[2]); with != without {
				t.Errorf("%q takes %d requests with the policy, and %d without", call, with, without)
			}
		}
	})
	t.Run("an item is judged whether or not the earlier ones succeed", func(t *testing.T) {
		a, draft := g.Agent(t, "pairs"), posts+"/111"
		refused(t, a, "Item 3", "POST", batch, items(draft, `{"categories":[201]}`, draft, `{"categories":[5],"author":999}`, draft, `{"status":"publish"}`))
		for _, disguised := range []string{`["2.01e2"]`, `[-201]`, `{"a":201}`} {
			refused(t, a, "after.categories is unknown", "POST", draft, `{"status":"publish","categories":`+disguised+`}`)
		}
		a.Allowed(t, "POST", batch, items(draft, `{"categories":[5,202]}`, draft, `{"status":"publish"}`, draft, `{"status":"draft"}`))
	})
	t.Run("explain names the policy", func(t *testing.T) {
		cfg, err := config.Load(g.ConfigPath)
		if err != nil {
			t.Fatal(err)
		}
		request := httptest.NewRequestWithContext(t.Context(), "DELETE", site.Expand(posts+"/{others_draft_post}"), nil)
		found, err := proxy.Explain(t.Context(), cfg, "news", request, proxy.ExplainOptions{})
		if err != nil || found.Reason != enforce.PolicyDenied || found.Calls[0].Decision.Policy != "#1" {
			t.Errorf("explain gives %+v, %v", found, err)
		}
	})
	t.Run("a user who may see little", func(t *testing.T) {
		g.Agent(t, "visitor").Allowed(t, "GET", posts+"/110", "")
		refused(t, g.Agent(t, "visitor"), "Only News", "GET", posts+"/1", "")
		a := g.Agent(t, "author")
		refused(t, a, `"#1" refuses this call`, "POST", comments, `{"post":"01","content":"A"}`)
		post := a.Allowed(t, "POST", posts, `{"title":"A","status":"publish"}`).Text("id")
		comment := a.Allowed(t, "POST", comments, `{"post":`+post+`,"content":"A"}`).Text("id")
		a.Allowed(t, "DELETE", comments+"/"+comment, "")
		file := []string{"Content-Type", "text/plain", "Content-Disposition", "attachment; filename=a.txt"}
		refused(t, a, `unless the call sends "alt_text"`, "POST", "/wp-json/wp/v2/media", "words", file...)
		a.Allowed(t, "POST", "/wp-json/wp/v2/media?alt_text=Words", "words", file...)
	})
	t.Run("a field that the object lacks refuses", func(t *testing.T) {
		refused(t, g.Agent(t, "sticky"), "after.sticky, which this object lacks", "POST", pages, `{"title":"A"}`)
	})
	t.Run("observe mode does not waive a policy", func(t *testing.T) {
		refused(t, g.Agent(t, "observed"), "Not that", "POST", posts, `{"title":"A"}`)
	})
	t.Run("reads", func(t *testing.T) {
		a := g.Agent(t, "reader")
		a.Allowed(t, "GET", posts+"/110", "")
		a.Allowed(t, "GET", pages, "")
		refused(t, a, "Only News", "GET", posts+"/{own_publish_post}", "")
		refused(t, a, "Only News", "GET", posts+"/{own_draft_post}/revisions", "")
		refused(t, a, "one at a time", "GET", posts+"?include={own_publish_post}", "")
		refused(t, a, "any object", "GET", "/wp-json/wp/v2/search?search=body", "")
		if reply := a.Allowed(t, "GET", comments+"/1?_embed", ""); reply.Text("_embedded.up.0.code") != "rest_forbidden" {
			t.Errorf("a post outside News is embedded: %s", reply)
		}
		// Neither answer tells the category of a draft that the agent may not see.
		a.Refused(t, enforce.CapabilityNotPermitted, "GET", posts+"/111", "")
		a.Refused(t, enforce.CapabilityNotPermitted, "GET", posts+"/{others_draft_post}", "")
		a.Refused(t, enforce.CapabilityNotPermitted, "POST", posts+"/{others_draft_post}", `{"title":"A"}`)
	})
	t.Run("the agent is told, and keeps its tools", func(t *testing.T) {
		a := g.Agent(t, "late")
		a.Allowed(t, "GET", "/_gateway/v1/whoami", "").WantFields(t, map[string]string{"policies.0.name": "titles", "policies.0.then": "hold", "policies.0.because": "Titles are checked."})
		tools := mcptest.Connect(t, a)
		if briefing := tools.Allowed(t, "site-briefing", "{}"); !strings.Contains(fmt.Sprint(briefing), "Titles are checked.") {
			t.Errorf("the briefing lacks the policy: %v", briefing)
		}
		if with, without := tools.Names(t), mcptest.Connect(t, g.Agent(t, "free")).Names(t); !slices.Equal(with, without) {
			t.Errorf("the tools are %q, not %q", with, without)
		}
	})
	t.Run("an accepted call is judged again", func(t *testing.T) {
		a := g.Agent(t, "late")
		first := a.Refused(t, enforce.ApprovalRequired, "POST", posts+"/110", `{"title":"Accepted"}`).Text("data.approval.id")
		second := a.Refused(t, enforce.ApprovalRequired, "POST", posts+"/111", `{"title":"Too late"}`).Text("data.approval.id")
		if accepted, err := g.Operator().Accept(t.Context(), operator.Named("ann"), first); err != nil || accepted.Status != approval.Accepted {
			t.Fatalf("accepting gives %+v, %v", accepted, err)
		}
		g.Reconfigure(t, settings(deny("after.title == 'Too late'")))
		if void, err := g.Operator().Accept(t.Context(), operator.Named("ann"), second); err == nil && void.Status != approval.Void {
			t.Errorf("the approval is %s", void.Status)
		}
		if titles := fmt.Sprint(site.Rows(t, "SELECT post_title FROM wp_posts WHERE ID IN (110, 111) ORDER BY ID")); titles != "[[Accepted] [B]]" {
			t.Errorf("the titles are %s", titles)
		}
	})
	t.Run("a person's undo is not bound", func(t *testing.T) {
		g.Reconfigure(t, settings(deny("true")))
		person := g.Operator()
		changes, _, err := person.ListChanges(t.Context(), operator.Named("ann"), undo.Filter{Agent: "late"}, 0)
		testkit.Must(t, err)
		plan, err := person.PlanUndo(t.Context(), operator.Named("ann"), changes, nil)
		testkit.Must(t, err)
		_, err = person.Undo(t.Context(), operator.Named("ann"), plan, nil)
		testkit.Must(t, err)
		testkit.Equal(t, "the title", fmt.Sprint(site.Rows(t, "SELECT post_title FROM wp_posts WHERE ID = 110")), "[[B]]")
	})
}

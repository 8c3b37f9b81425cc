package docstest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/recipe"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	posts    = "/wp-json/wp/v2/posts"
	comments = "/wp-json/wp/v2/comments"
	shop     = "/wp-json/wc/v3"
)

// asAgent writes a recipe as an entry of the file's agents.
func asAgent(t *testing.T, name string, user func(role string) string) string {
	t.Helper()
	r, err := recipe.Named(name)
	testkit.Must(t, err)
	return fmt.Sprintf("  %s:\n    user: %s\n%s", name, user(r.Role), regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(r.YAML, "    $1"))
}

func TestTheManualShowsEachRecipeAsTheCommandWritesIt(t *testing.T) {
	page := Read(t, "docs/reference/recipes.md")
	for _, name := range recipe.Names() {
		if want := "agents:\n" + asAgent(t, name, func(string) string { return "agent-bot" }) + "```"; !strings.Contains(page.Text, want) {
			t.Errorf("the page lacks:\n%s", want)
		}
	}
}

func TestAllRecipesWorkInOneFileAndEachDoesOnlyItsJob(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "shop", Read(t, "test/packs/testdata/shop.php").Text)
	site.PHP(t, "shop_install(); get_user_by('login', 'contributor')->set_role('shop_manager');", nil)
	var agents string
	for _, name := range recipe.Names() {
		agents += asAgent(t, name, strings.NewReplacer("shop_manager", "contributor").Replace)
	}
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: regexp.MustCompile(`(?m)^  `).ReplaceAllString(agents, "")})
	jobs := map[string]func(*testing.T, *gatewaytest.Agent){
		"researcher": research, "drafter": draft, "editor": edit, "moderator": moderate, "shop-assistant": mindTheShop,
	}
	for _, name := range recipe.Names() {
		t.Run(name, func(t *testing.T) { jobs[name](t, g.Agent(t, name)) })
	}
}

func wantStored(t *testing.T, agent *gatewaytest.Agent, expression, want string) {
	t.Helper()
	site := agent.Gateway.Site
	if got := string(site.PHP(t, site.Expand("echo "+expression+";"), nil)); got != want {
		t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func accept(t *testing.T, agent *gatewaytest.Agent, id string) {
	t.Helper()
	if a, err := agent.Gateway.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Accepted {
		t.Fatalf("got %+v, %v", a, err)
	}
}

// refused takes calls as a method, a target and perhaps a body, with spaces between.
func refused(t *testing.T, agent *gatewaytest.Agent, reason enforce.Reason, calls ...string) {
	t.Helper()
	for _, call := range calls {
		parts := append(strings.SplitN(call, " ", 3), "")
		agent.Refused(t, reason, parts[0], parts[1], parts[2])
	}
}

func research(t *testing.T, agent *gatewaytest.Agent) {
	if post := mcptest.Connect(t, agent).Allowed(t, "post-get", `{"id":{others_publish_post}}`); post.Text("status") != "publish" {
		t.Errorf("got %s", post)
	}
	refused(t, agent, enforce.CapabilityNotPermitted, "POST "+posts+` {"title":"Findings"}`)
	refused(t, agent, enforce.PolicyDenied, "POST "+comments+` {"post":{others_publish_post},"content":"Noted"}`)
	if reply := agent.Do(t, "GET", posts+"/{others_draft_post}", ""); reply.Status != 403 {
		t.Errorf("a draft gave %v", reply)
	}
}

func draft(t *testing.T, agent *gatewaytest.Agent) {
	id := mcptest.Connect(t, agent).Allowed(t, "post-create", `{"title":"Spring sale","tags":["Spring"]}`).Text("id")
	wantStored(t, agent, "get_post_status("+id+"), get_the_tags("+id+")[0]->name", "draftSpring")
	post := posts + "/" + id
	agent.Allowed(t, "POST", post, `{"status":"pending"}`)
	refused(t, agent, enforce.PolicyDenied,
		"POST "+post+` {"status":"publish"}`, "POST "+post+` {"status":"private"}`, "POST "+posts+` {"title":"A","status":"future","date":"2099-01-01T00:00:00"}`,
		"DELETE "+post, `POST /wp-json/wp/v2/blocks {"title":"A"}`, "POST "+comments+` {"post":{others_publish_post},"content":"Noted"}`)
	agent.Gateway.Site.PHP(t, "wp_publish_post("+id+");", nil)
	refused(t, agent, enforce.PolicyDenied, "POST "+post+` {"title":"Changed"}`, "POST "+post+` {"status":"draft"}`)
	refused(t, agent, enforce.CapabilityNotPermitted, "POST "+posts+`/{others_draft_post} {"title":"Changed"}`)
}

func edit(t *testing.T, agent *gatewaytest.Agent) {
	tools := mcptest.Connect(t, agent)
	tools.Allowed(t, "post-update", `{"id":{own_draft_post},"title":"Tidied"}`)
	accept(t, agent, tools.Refused(t, enforce.ApprovalRequired, "post-update", `{"id":{own_draft_post},"status":"publish"}`).Text("data.approval.id"))
	wantStored(t, agent, "get_post_status({own_draft_post}), get_the_title({own_draft_post})", "publishTidied")
	refused(t, agent, enforce.ApprovalRequired,
		"POST "+posts+`/{others_publish_post} {"title":"Changed"}`, "POST "+posts+`/{own_private_post} {"title":"Changed"}`,
		`POST /wp-json/wp/v2/pages/{own_publish_page} {"title":"Changed"}`, `POST /wp-json/wp/v2/categories/1 {"name":"Changed"}`)
	refused(t, agent, enforce.PolicyDenied, "DELETE "+posts+"/{others_draft_post}", "POST "+comments+`/{held_comment} {"status":"approve"}`)
}

func moderate(t *testing.T, agent *gatewaytest.Agent) {
	tools, held := mcptest.Connect(t, agent), comments+"/{held_comment}"
	if queue := tools.Allowed(t, "comment-list", `{"status":"hold"}`); queue.Text("items.0.id") != agent.Gateway.Site.Expand("{held_comment}") {
		t.Errorf("got %s", queue)
	}
	tools.Allowed(t, "post-get", `{"id":{others_publish_post}}`)
	refused(t, agent, enforce.ApprovalRequired, "DELETE "+held+"?force=true")
	refused(t, agent, enforce.PolicyDenied,
		"POST "+held+` {"content":"Rewritten"}`, "POST "+held+` {"status":"approve","author_name":"Someone"}`,
		"POST "+comments+` {"post":{others_publish_post},"content":"Noted","author":1}`,
		"POST "+posts+`/{others_publish_post} {"title":"Changed"}`, "POST "+posts+`/{others_draft_post}/autosaves {"title":"Changed"}`,
		"POST "+posts+` {"title":"A"}`, "GET "+posts+"/{own_private_post}", "GET "+posts+"?status=draft")
	note := string(agent.Gateway.Site.PHP(t, agent.Gateway.Site.Expand(`wp_update_post(['ID' => {own_publish_post}, 'post_password' => 'secret']);
		echo wp_insert_comment(['comment_post_ID' => {others_draft_post}, 'comment_type' => 'note', 'comment_content' => 'Not yet', 'user_id' => 2]);`), nil))
	refused(t, agent, enforce.PolicyDenied,
		"GET "+posts+"/{others_publish_post}/revisions", "GET "+posts+"/{others_publish_post}/autosaves", "GET "+posts+"/{own_publish_post}?context=edit",
		"GET "+comments+"?type=note", "GET "+comments+"/"+note, "DELETE "+comments+"/"+note)
	agent.Allowed(t, "DELETE", held, "")
	agent.Allowed(t, "POST", held, `{"status":"untrash"}`)
	tools.Allowed(t, "comment-set_status", `{"id":{held_comment},"status":"approve"}`)
	wantStored(t, agent, "wp_get_comment_status({held_comment})", "approved")
	accept(t, agent, tools.Refused(t, enforce.ApprovalRequired, "comment-reply", `{"id":{held_comment},"content":"Thank you"}`).Text("data.approval.id"))
	wantStored(t, agent, "get_comments(['parent' => {held_comment}])[0]->comment_content", "Thank you")
}

func mindTheShop(t *testing.T, agent *gatewaytest.Agent) {
	if offered := mcptest.Connect(t, agent).Names(t); !slices.Contains(offered, "wc-product-clear_expired_sales") || !slices.Contains(offered, "wc-report-revenue") {
		t.Errorf("it is offered %v", offered)
	}
	agent.Allowed(t, "GET", shop+"/reports/sales", "")
	agent.Allowed(t, "PUT", shop+"/products/905", `{"stock_quantity":3}`)
	wantStored(t, agent, "get_option('shop_writes')", "1")
	agent.Allowed(t, "PUT", shop+"/products/905/variations/935", `{"regular_price":"12"}`)
	refused(t, agent, enforce.ApprovalRequired, "PUT "+shop+`/products/904 {"status":"publish"}`, "POST "+shop+`/products/batch {"update":[{"id":905,"sale_price":""}]}`,
		"PUT "+shop+`/products/905 {"name":"Renamed"}`)
	agent.Allowed(t, "GET", "/wp-json/wp-abilities/v1/abilities/woocommerce/products-query/run?input[id]=905", "")
	refused(t, agent, enforce.PolicyDenied,
		"POST "+shop+`/orders/915/refunds {"amount":"10"}`, "GET "+shop+"/customers", "GET "+shop+"/orders", "GET /wp-json/wp/v2/users?context=edit",
		"GET /wp-json/wp-abilities/v1/abilities/woocommerce/orders-query/run?input[id]=916",
		"DELETE "+shop+"/products/905", "POST "+shop+`/products/batch {"delete":[905]}`, "POST "+shop+`/products {"name":"A"}`, "PUT "+shop+`/products/905 {"status":"trash"}`)
}

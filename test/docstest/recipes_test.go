package docstest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const posts = "/wp-json/wp/v2/posts"

// cook serves a recipe as the page has it, on an administrator's credential.
func cook(t *testing.T, site *wptest.Site, recipe, agent string) *gatewaytest.Agent {
	t.Helper()
	text := Read(t, "docs/recipes.md").Section(t, recipe).Examples()[0].YAML
	var parts struct {
		Agents map[string]any
		Sites  map[string]any
	}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "agent-bot", "administrator")), &parts); err != nil {
		t.Fatal(err)
	}
	c := gatewaytest.Config{Agents: dump(t, parts.Agents)}
	if blog := parts.Sites["blog"]; blog != nil {
		c.Site = dump(t, blog)
	}
	return gatewaytest.Start(t, site, c).Agent(t, agent)
}

func dump(t *testing.T, value any) string {
	t.Helper()
	text, err := yaml.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantStored(t *testing.T, site *wptest.Site, expression, want string) {
	t.Helper()
	if got := string(site.PHP(t, site.Expand("echo "+expression+";"), nil)); got != want {
		t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func TestTheResearcherReadsWhatIsPublishedAndNoDraft(t *testing.T) {
	site := wptest.Open(t)
	agent := cook(t, site, "Researcher", "researcher")
	if post := mcptest.Connect(t, agent).Allowed(t, "post-get", `{"id":{others_publish_post}}`); post.Text("status") != "publish" {
		t.Errorf("got %s", post)
	}
	agent.Refused(t, enforce.CapabilityNotPermitted, "GET", posts+"/{others_draft_post}", "")
	agent.Refused(t, enforce.CapabilityNotPermitted, "POST", posts, `{"title":"Findings"}`)
}

func TestTheDrafterDraftsAndCannotPublish(t *testing.T) {
	site := wptest.Open(t)
	agent := cook(t, site, "Drafter", "drafter")
	id := mcptest.Connect(t, agent).Allowed(t, "post-create", `{"title":"Spring sale"}`).Text("id")
	wantStored(t, site, "get_post_status("+id+"), get_the_title("+id+")", "draftSpring sale")
	agent.Allowed(t, "POST", posts+"/"+id, `{"status":"pending"}`)
	agent.Refused(t, enforce.CapabilityNotPermitted, "POST", posts+"/"+id, `{"status":"publish"}`)
}

func TestTheEditorEditsAndPublishesOnceAPersonAccepts(t *testing.T) {
	site := wptest.Open(t)
	agent := cook(t, site, "Editor with approval", "editor")
	tools := mcptest.Connect(t, agent)
	tools.Allowed(t, "post-update", `{"id":{others_draft_post},"title":"Tidied"}`)
	held := tools.Refused(t, enforce.ApprovalRequired, "post-update", `{"id":{others_draft_post},"status":"publish"}`)
	if a, err := agent.Gateway.Operator().Accept(t.Context(), "operator", held.Text("data.approval.id")); err != nil || a.Status != approval.Accepted {
		t.Fatalf("got %+v, %v", a, err)
	}
	wantStored(t, site, "get_post_status({others_draft_post}), get_the_title({others_draft_post})", "publishTidied")
	agent.Refused(t, enforce.ApprovalRequired, "POST", posts+"/{others_publish_post}", `{"title":"Changed"}`)
	agent.Refused(t, enforce.CapabilityNotPermitted, "DELETE", posts+"/{others_publish_post}", "")
}

func TestTheModeratorModeratesAndCannotEditAPostUnseen(t *testing.T) {
	site := wptest.Open(t)
	agent := cook(t, site, "Comment moderator", "moderator")
	tools := mcptest.Connect(t, agent)
	if queue := tools.Allowed(t, "comment-list", `{"status":"hold"}`); queue.Text("items.0.id") != site.Expand("{held_comment}") {
		t.Errorf("got %s", queue)
	}
	agent.Refused(t, enforce.ApprovalRequired, "DELETE", "/wp-json/wp/v2/comments/{held_comment}?force=true", "")
	tools.Allowed(t, "comment-set_status", `{"id":{held_comment},"status":"spam"}`)
	wantStored(t, site, "wp_get_comment_status({held_comment})", "spam")
	agent.Refused(t, enforce.ApprovalRequired, "POST", posts+"/{others_publish_post}", `{"title":"Changed"}`)
	agent.Refused(t, enforce.ApprovalRequired, "POST", posts+"/{own_draft_post}/autosaves", `{"title":"Changed"}`)
	agent.Refused(t, enforce.CapabilityNotPermitted, "POST", posts, `{"status":"publish"}`)
	agent.Gateway.Agent(t, "writer").Allowed(t, "POST", posts+"/{own_draft_post}", `{"title":"Changed"}`)
}

func TestTheShopAssistantSetsStockAndCannotRefund(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "shop", Read(t, "test/packs/testdata/shop.php").Text)
	site.PHP(t, "shop_install();", nil)
	agent := cook(t, site, "Shop assistant", "shop-assistant")
	if offered := mcptest.Connect(t, agent).Names(t); !slices.Contains(offered, "wc-product-clear_expired_sales") || !slices.Contains(offered, "wc-report-revenue") {
		t.Errorf("it is offered %v", offered)
	}
	agent.Allowed(t, "PUT", "/wp-json/wc/v3/products/905", `{"stock_quantity":3}`)
	wantStored(t, site, "get_option('shop_writes')", "1")
	agent.Allowed(t, "PUT", "/wp-json/wc/v3/products/905/variations/935", `{"regular_price":"12"}`)
	agent.Refused(t, enforce.ApprovalRequired, "PUT", "/wp-json/wc/v3/products/904", `{"status":"publish"}`)
	agent.Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/wc/v3/orders/915/refunds", `{"amount":"10"}`)
	agent.Refused(t, enforce.CapabilityNotPermitted, "GET", "/wp-json/wc/v3/customers", "")
}

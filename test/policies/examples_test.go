package policies_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/docstest"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

// example returns the policy of that name from the manual.
func example(t *testing.T, name string) string {
	t.Helper()
	pages := docstest.Read(t, "docs/policies.md").Text + docstest.Read(t, "docs/reference/policy-examples.md").Text
	found := regexp.MustCompile(`(?s)      - name: ` + name + "\n.*?\n```").FindString(pages)
	if found == "" {
		t.Fatalf("the manual has no policy %q", name)
	}
	return strings.ReplaceAll(strings.TrimSuffix(found, "```"), "\n      ", "\n")
}

const (
	form       = "application/x-www-form-urlencoded"
	products   = "/wp-json/wc/v3/products"
	shopkeeper = "user: administrator, grant: [edit_posts, read_private_products, edit_product, edit_products, edit_others_products, " +
		"edit_published_products, edit_private_products, edit_product_terms]"
)

func TestTheGuidesExamples(t *testing.T) {
	site := openNewsroom(t)
	var agents string
	for _, name := range []string{"only-news", "only-handbook", "keep-slug-and-author", "office-hours", "outside-links"} {
		agents += agentWith(name, own, example(t, name)) + agentWith(name+"-borrowed", borrowed, example(t, name))
	}
	// The clock of these stands still, on a Wednesday at noon and on a Saturday.
	for name, now := range map[string]string{"noon": "2030-01-02T11:00:00Z", "weekend": "2030-01-05T11:00:00Z"} {
		agents += agentWith(name, own, strings.Replace(example(t, "office-hours"), ": now,", ": timestamp('"+now+"'),", 1))
	}
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents})

	for _, user := range []string{"", "-borrowed"} {
		t.Run("only one category"+user, func(t *testing.T) {
			const because = "only in the category News"
			a := g.Agent(t, "only-news"+user)
			draft := posts + "/" + a.Allowed(t, "POST", posts, `{"title":"A","categories":"05"}`).Text("id")
			a.Allowed(t, "POST", draft, `{"title":"B"}`)
			a.Allowed(t, "POST", "/wp-json/wp/v2/tags", `{"name":"tag`+user+`"}`)
			refused(t, a, because, "POST", posts, `{"title":"A"}`)
			refused(t, a, because, "POST", draft, `{"categories":[]}`)
			refused(t, a, because, "POST", draft, `categories[]=5&categories[]=0201`, "Content-Type", form)
			refused(t, a, "after.categories is unknown", "POST", draft, `{"categories":[2.01e2]}`)
			elsewhere := posts + "/{others_draft_post}"
			refused(t, a, because, "POST", elsewhere, `{"categories":[5]}`)
			refused(t, a, because, "DELETE", elsewhere, "")
			refused(t, a, because, "POST", elsewhere+"/autosaves", `{"title":"B","categories":[5]}`)
			refused(t, a, "Item 2", "POST", batch, items(draft, `{"title":"C"}`, draft, `{"categories":[201]}`))
			tools := mcptest.Connect(t, a)
			tools.Refused(t, enforce.PolicyDenied, "post-update", `{"id":{others_draft_post},"old_text":"body","new_text":"x"}`)
			tools.Refused(t, enforce.PolicyDenied, "post-create", `{"title":"A","categories":[201]}`)
			tools.Allowed(t, "post-create", `{"title":"A","categories":[5]}`)
			a.Allowed(t, "DELETE", draft, "")
		})
		t.Run("only under one parent"+user, func(t *testing.T) {
			const because = "under Handbook"
			a := g.Agent(t, "only-handbook"+user)
			page := pages + "/" + a.Allowed(t, "POST", pages, `{"title":"A","parent":102}`).Text("id")
			a.Allowed(t, "POST", page, `{"parent":"12"}`)
			refused(t, a, because, "POST", pages, `{"title":"A"}`)
			refused(t, a, because, "POST", page, `{"parent":0}`)
			refused(t, a, because, "POST", pages+"/2", `{"parent":12}`)
			// WordPress ends a loop by taking the page out of the tree.
			refused(t, a, because, "POST", pages+"/101", `{"parent":102}`)
			refused(t, a, "an earlier item", "POST", batch, items(page, `{"parent":101}`, pages+"/101", `{"parent":`+strings.TrimPrefix(page, pages+"/")+`}`))
		})
		t.Run("never a slug or an author"+user, func(t *testing.T) {
			const because = "Addresses and bylines"
			a := g.Agent(t, "keep-slug-and-author"+user)
			draft := posts + "/" + a.Allowed(t, "POST", posts, `{"title":"A"}`).Text("id")
			refused(t, a, because, "POST", draft+"/autosaves", `{"slug":"b"}`)
			a.Allowed(t, "POST", draft, `{"status":"publish"}`)
			a.Allowed(t, "POST", draft, string(a.Allowed(t, "GET", draft+"?context=edit", "").Body))
			refused(t, a, because, "POST", draft, `{"slug":""}`)
			refused(t, a, because, "POST", draft, `{"slug":"Café"}`)
			refused(t, a, because, "POST", draft+"?author=03", "")
			a.Allowed(t, "DELETE", draft, "")
			a.Allowed(t, "POST", draft, `{"status":"draft"}`)

			// WordPress lets a new draft take a published post's slug, and renames that post when it is next saved.
			live := posts + "/" + a.Allowed(t, "POST", posts, `{"title":"Live`+user+`","status":"publish"}`).Text("id")
			squatter := `{"title":"A","slug":"live` + user + `"}`
			refused(t, a, "an earlier item", "POST", batch, items(posts, squatter, live, `{"title":"B"}`))
			a.Allowed(t, "POST", posts, squatter)
			refused(t, a, "another post has that slug", "POST", live, `{"title":"B"}`)
		})
		t.Run("links to other sites"+user, func(t *testing.T) {
			a := g.Agent(t, "outside-links"+user)
			a.Allowed(t, "POST", posts+"/111", `{"content":"<a href=\"https://old.example/a\">Kept</a> <a href=\"https://www.example.com/\">ours</a>"}`)
			for _, body := range []string{
				`{"content":{"raw":"<a href=\"https://old.example/b\">Another</a>"}}`, `{"excerpt":"https://example.com.other.example"}`,
				`{"content":"[embed]other.example[/embed]"}`,
				`{"meta":{"footnotes":"[{\"id\":\"a\",\"content\":\"<a href=\\\"https:\\/\\/other.example\\\">x</a>\"}]"}}`,
			} {
				a.Refused(t, enforce.ApprovalRequired, "POST", posts+"/111", body)
			}
			a.Refused(t, enforce.ApprovalRequired, "POST", posts+"/110/autosaves", `{"content":"https://other.example/video"}`)
		})
	}
	t.Run("office hours", func(t *testing.T) {
		const because = "Monday to Friday"
		noon, weekend := g.Agent(t, "noon"), g.Agent(t, "weekend")
		draft := posts + "/" + weekend.Allowed(t, "POST", posts, `{"title":"A"}`).Text("id")
		refused(t, weekend, because, "POST", draft, `{"status":"publish"}`)
		refused(t, weekend, because, "POST", draft, `{"status":"future","date":"2020-01-01T10:00:00"}`)
		weekend.Allowed(t, "POST", posts+"/110", `{"title":"Mended"}`)
		noon.Allowed(t, "POST", draft, `{"status":"publish"}`)

		monday := time.Date(2091, time.July, 2, 0, 0, 0, 0, time.UTC)
		on := func(day time.Time, field, clock string) string {
			return fmt.Sprintf(`{"title":"A","status":"publish",%q:"%sT%s"}`, field, day.Format(time.DateOnly), clock)
		}
		for _, a := range []*gatewaytest.Agent{g.Agent(t, "office-hours"), g.Agent(t, "office-hours-borrowed")} {
			scheduled := posts + "/" + a.Allowed(t, "POST", posts, on(monday, "date", "09:00:00")).Text("id")
			refused(t, a, because, "POST", scheduled, on(monday, "date_gmt", "15:00:00"))
			refused(t, a, because, "POST", posts, on(monday.AddDate(0, 0, -1), "date", "10:00:00"))
		}
	})
}

func TestAPriceChangeOfOverAFifthIsHeld(t *testing.T) {
	site := openNewsroom(t)
	shop, err := os.ReadFile("../packs/testdata/shop.php")
	if err != nil {
		t.Fatal(err)
	}
	// Product 906 has a sale that has ended.
	site.Plugin(t, "shop", string(shop)+`add_filter('shop_fields', fn(array $fields): array => $fields + ['type' => 'simple', 'price' => '10', 'regular_price' => '10']
		+ ($fields['id'] === 906 ? ['sale_price' => '2', 'date_on_sale_to' => '2020-01-01T00:00:00'] : ['sale_price' => '', 'date_on_sale_to' => null]));`)
	site.PHP(t, "shop_install(); get_user_by('login', 'contributor')->set_role('shop_manager');", nil)
	policies := example(t, "big-price-change")
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agentWith("borrowed", shopkeeper, policies) + agentWith("own", "user: contributor, role: shop_manager", policies)})
	for _, a := range []*gatewaytest.Agent{g.Agent(t, "borrowed"), g.Agent(t, "own")} {
		tryPrices(t, a, "904", "/905/variations", "935")
		a.Refused(t, enforce.ApprovalRequired, "PUT", products+"/906", `{"date_on_sale_to":"2090-01-01T00:00:00"}`)
		refused(t, a, "meta_data", "PUT", products+"/906", `{"meta_data":[{"key":"_sale_price_dates_to","value":"0"}]}`)
		a.Allowed(t, "PUT", products+"/904", `{"sale_price":"9.5","date_on_sale_to":"2090-01-01T00:00:00"}`)
		refused(t, a, "cannot see what an ability does", "POST", "/wp-json/wp-abilities/v1/abilities/woocommerce/product-update/run", `{"input":{"id":904}}`)
	}
	g.Agent(t, "borrowed").Allowed(t, "POST", posts, `{"title":"No product"}`)
}

func TestADeletionIsJudgedByWhatElseItChanges(t *testing.T) {
	site := openNewsroom(t)
	const administrator = "user: administrator, role: administrator"
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agentWith("news", own, example(t, "only-news")) +
		agentWith("keeper", administrator, example(t, "keep-slug-and-author")+deny("before != null && 'parent' in changed"))})
	news, keeper := g.Agent(t, "news"), g.Agent(t, "keeper")
	const categories, forGood = "/wp-json/wp/v2/categories/", "?force=true"
	refused(t, news, "also changes each post", "DELETE", categories+"5"+forGood, "")
	refused(t, keeper, `whether "author" changes`, "DELETE", "/wp-json/wp/v2/users/2?force=true&reassign=1", "")
	refused(t, keeper, "also changes each page", "DELETE", pages+"/102"+forGood, "")
	refused(t, keeper, "also changes each category", "DELETE", categories+"202"+forGood, "")
	// No policy minds these, so they wait as any permanent deletion does.
	news.Refused(t, enforce.ApprovalRequired, "DELETE", categories+"203"+forGood, "")
	keeper.Refused(t, enforce.ApprovalRequired, "DELETE", categories+"5"+forGood, "")
	keeper.Refused(t, enforce.ApprovalRequired, "DELETE", pages+"/103"+forGood, "")
}

// tryPrices takes a product and a variation that cost 10.
func tryPrices(t *testing.T, a *gatewaytest.Agent, product, variations, variation string) {
	t.Helper()
	for collection, id := range map[string]string{products: product, products + variations: variation} {
		one, many := collection+"/"+id, collection+"/batch"
		for _, body := range []string{`{"regular_price":"12.01"}`, `{"sale_price":"7"}`, `{"regular_price":""}`} {
			a.Refused(t, enforce.ApprovalRequired, "PUT", one, body)
		}
		a.Refused(t, enforce.ApprovalRequired, "POST", many, `{"update":[{"id":"0`+id+`","regular_price":1}]}`)
		refused(t, a, "meta_data", "PUT", one, `{"meta_data":[{"key":"_regular_price","value":"1"}]}`)
		refused(t, a, "meta_data", "POST", many, `{"update":[{"id":`+id+`,"regular_price":"10","meta_data":[{"key":"_sale_price","value":"1"}]}]}`)
		refused(t, a, "plain form", "PUT", one, `{"regular_price":"1.1e1"}`)
		refused(t, a, "plain id", "POST", many, `{"update":[{"id":"`+id+`x","regular_price":"1"}]}`)
		a.Allowed(t, "PUT", one, `{"meta_data":[{"key":"colour","value":"red"}],"stock_quantity":3}`)
		a.Allowed(t, "POST", many, `{"update":[{"id":`+id+`,"regular_price":"11"}]}`)
		a.Allowed(t, "PUT", one, `{"sale_price":"9"}`)
	}
	a.Allowed(t, "POST", products+"/tags", `{"name":"New"}`)
}

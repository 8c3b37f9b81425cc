package tools_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/rawjson"
)

func TestEverySchemaSuitsAStrictClient(t *testing.T) {
	unsuitable := regexp.MustCompile(`"\$ref"|"type":\[|"null"|"(any|one|all)Of"|[^t]":true\b`)
	for _, tool := range tools.All() {
		var schema jsonschema.Schema
		if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
			t.Fatalf("%s: %v", tool.Name, err)
		}
		if _, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true}); err != nil {
			t.Errorf("%s: %v", tool.Name, err)
		}
		if schema.Type != "object" || schema.Properties == nil || string(rawjson.At(tool.InputSchema, "additionalProperties")) != "false" || unsuitable.Match(tool.InputSchema) {
			t.Errorf("%s: %s", tool.Name, tool.InputSchema)
		}
		for name, property := range schema.Properties {
			if property.Description == "" || property.Type == "" {
				t.Errorf("%s: %s lacks a description or a type", tool.Name, name)
			}
		}
	}
}

func TestDescriptionsNameOnlyToolsThatExist(t *testing.T) {
	var names []string
	for _, tool := range tools.All() {
		names = append(names, strings.ReplaceAll(tool.Name, ".", "-"))
	}
	mention := regexp.MustCompile(`\b(post|term|media|comment|content|site|ops|approval|system|wc)[-.][a-z][a-z_-]+`)
	for _, tool := range tools.All() {
		for _, name := range mention.FindAllString(tool.Description+string(tool.InputSchema), -1) {
			if !slices.Contains(names, name) {
				t.Errorf("%s mentions %q", tool.Name, name)
			}
		}
	}
}

// rowOf returns the rest of a tool's row in the manual, after its name and kind.
func rowOf(t *testing.T, tool *tools.Tool) string {
	t.Helper()
	docs, err := os.ReadFile("../../../../docs/reference/mcp.md")
	if err != nil {
		t.Fatal(err)
	}
	kind := "Reads"
	if tool.Dangerous {
		kind = "Dangerous"
	} else if tool.Write {
		kind = "Writes"
	}
	_, rest, found := strings.Cut(string(docs), "\n| `"+tool.Name+"` | "+kind+" |")
	if !found {
		t.Fatalf("docs/reference/mcp.md has no row for %s as %s", tool.Name, kind)
	}
	row, _, _ := strings.Cut(rest, "\n")
	return row
}

func TestTheDocsGiveEveryToolsKindAndArguments(t *testing.T) {
	for _, tool := range tools.All() {
		row := rowOf(t, tool)
		for _, argument := range rawjson.Members(rawjson.At(tool.InputSchema, "properties")) {
			if !strings.Contains(row, "`"+argument.Name+"`") {
				t.Errorf("the row of %s lacks %s", tool.Name, argument.Name)
			}
		}
	}
}

// Each tool named here is checked for each agent. Any other is held to its row in the manual:
// an agent without grants is offered it just if that lists no capability.
func TestAnAgentIsOfferedJustWhatItCanUse(t *testing.T) {
	const (
		public   = "approval-status comment-list content-gaps media-list ops-recent_changes post-get post-list site-briefing system-ping term-list "
		drafting = "post-create post-update post-update_many content-replace content-scheduled comment-set_status comment-reply "
		products = "wc-product-list wc-product-find_missing_images wc-product-list_expired_promotions "
		named    = public + drafting + products + "post-delete term-create media-upload wc-report-revenue wc-product-clear_expired_sales"
	)
	l := open(t, "shop_install([]);", "shop")
	offered := func(agent, want string) {
		t.Helper()
		builtIn := slices.DeleteFunc(l.as(t, agent).Names(t), func(name string) bool { return !slices.Contains(strings.Fields(named), name) })
		if slices.Sort(builtIn); !slices.Equal(builtIn, slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("%s is offered %v, want %s", agent, builtIn, want)
		}
	}
	for _, agent := range []string{"visitor", "reader", "subscriber"} {
		offered(agent, public)
		names := l.as(t, agent).Names(t)
		for _, tool := range tools.All() {
			if got, row := slices.Contains(names, mcp.Name(tool.Name)), rowOf(t, tool); got != strings.HasPrefix(row, " |") {
				t.Errorf("%s is offered %s: %t, and its row has%s", agent, tool.Name, got, row)
			}
		}
	}
	offered("curated", public+"content-scheduled")
	offered("librarian", public+drafting)
	offered("drafter", public+drafting+"post-delete term-create")
	offered("asker", public+drafting+"term-create")
	offered("editor", public+drafting+"media-upload term-create")
	offered("analyst", public+products+"wc-report-revenue")
	offered("keeper", public+products+"wc-product-clear_expired_sales")

	visitor := l.as(t, "visitor")
	for name := range strings.FieldsSeq(public) {
		if name != "approval-status" && name != "post-get" {
			visitor.Allowed(t, name, `{}`)
		}
	}
	l.as(t, "curated").Refused(t, enforce.ToolNotPermitted, "post-create", `{"title":"A"}`)
	l.as(t, "reader").Refused(t, enforce.CapabilityNotPermitted, "post-create", `{"title":"A"}`)

	l.Site.Plugin(t, "shop", "")
	l.Restart(t)
	offered("keeper", public)
	offered("analyst", public)
}

func TestAFaultyArgumentIsNamedAndReachesNoSite(t *testing.T) {
	l := open(t, "")
	editor := l.as(t, "editor")
	editor.Allowed(t, "post-get", `{"id":{own_draft_post}.0,"type":null}`)
	l.Site.Requests(t)
	for _, c := range [][3]string{
		{"post-create", `{"titel":"A"}`, `Unknown argument "titel". Did you mean "title"?`},
		{"post-create", `{"title":"A","_method":"DELETE"}`, `Unknown argument "_method"`},
		{"post-create", `{"title":5}`, `"title" must be of the type string`},
		{"post-create", `{"tags":[1,1.5]}`, `"tags[1]" must be a whole number`},
		{"post-create", `{"tags":[null]}`, `"tags[0]" must be of the type string`},
		{"post-create", `{"tags":[" "]}`, "no name for a term"},
		{"post-create", `{"tags":["<b>A</b>"]}`, "no name for a term"},
		{"post-create", `{"title":"A","tags":["New"],"date":"2031-13-01T09:00:00"}`, `"date" must be a day and a time`},
		{"post-update", `{"id":1,"edits":[{"old_text":"a"}]}`, "new_text"},
		{"post-update", `{"id":1,"edits":[]}`, "Nothing to change"},
		{"post-update", `{"id":1,"edits":[{"old_text":"a","new_text":""}],"content":"c"}`, "not both"},
		{"post-update", `{"id":1,"edits":[{"old_text":"a","new_text":""}],"old_text":"a","new_text":""}`, "not both"},
		{"post-create", `{"meta":[]}`, `"meta" must be of the type object`},
		{"post-create", `{"terms":{"category":3}}`, `"terms.category" must be of the type array`},
		{"post-create", `{"terms":{"status":[3]}}`, `Unknown taxonomy "status"`},
		{"post-create", `{"terms":{"category":[1]},"categories":[1]}`, "given twice"},
		{"post-create", `{"type":"page","title":"A","tags":[1]}`, `"tags" does not apply to the type page`},
		{"post-create", `{"type":"attachment"}`, "media-upload"},
		{"post-create", `{"type":"users"}`, `Unknown type "users"`},
		{"post-create", `{"type":"wp_template"}`, `Unknown type "wp_template"`},
		{"post-list", `{"type":"posts/../users"}`, "Unknown type"},
		{"post-list", `{"type":"pgae"}`, `Did you mean "page"?`},
		{"post-list", `{"type":"page","categories":[1]}`, `"categories" does not apply`},
		{"post-list", `{"per_page":101}`, "from 1 to 100"},
		{"post-list", `{"status":"pending,drafts"}`, `Did you mean "draft"?`},
		{"content-gaps", `{"status":"published"}`, `Did you mean "publish"?`},
		{"post-update", `{"id":1,"status":"Draft"}`, `Did you mean "draft"?`},
		{"post-list", `{"before":"yesterday"}`, `"before" must be a day and a time`},
		{"post-create", `{"title":"A","date":"2031-01-01"}`, `"date" must be a day and a time`},
		{"post-create", `{"title":"A","status":"future"}`, `needs a "date"`},
		{"post-update", `{"id":1,"status":"future"}`, `needs a "date"`},
		{"ops-recent_changes", `{"before":"2030-01-01"}`, "the id of a change"},
		{"post-get", `{}`, `"id" is required`},
		{"post-get", `{"id":null}`, `"id" is required`},
		{"post-get", `{"id":"4/revisions"}`, `"id" must be of the type integer`},
		{"post-get", `{"id":0}`, `"id" must be a whole number`},
		{"post-get", `{"id":1.5}`, `"id" must be a whole number`},
		{"post-get", `{"id":1e30}`, `"id" must be a whole number`},
		{"post-update", `{"id":1}`, "Nothing to change"},
		{"post-update", `{"id":1,"old_text":"a"}`, "go together"},
		{"post-update", `{"id":1,"old_text":"","new_text":"a"}`, `"old_text" must not be empty`},
		{"post-update", `{"id":1,"old_text":"a","new_text":"b","content":"c"}`, "not both"},
		{"term-list", `{"taxonomy":"../users"}`, "Unknown taxonomy"},
		{"comment-set_status", `{"id":1,"status":"approved"}`, `Did you mean "approve"?`},
		{"comment-set_status", `{"id":1}`, `Send either "comments"`},
		{"comment-set_status", `{"status":"spam","comments":[{"id":1,"status":"spam"}]}`, `Send either "comments"`},
		{"comment-set_status", `{"comments":[{"id":1,"status":"spam"},{"id":2}]}`, `"comments[1].status" is required`},
		{"comment-set_status", `{"comments":[{"id":1,"status":"spam"},{"id":1,"status":"hold"}]}`, "names comment 1 twice"},
		{"post-update_many", `{"updates":[]}`, "from 1 to 100 entries"},
		{"post-update_many", `{"updates":[{"id":1,"title":"A"},{"id":2,"titel":"B"}]}`, `Did you mean "title"?`},
		{"post-update_many", `{"updates":[{"id":1,"title":"A"},{"id":2,"title":null}]}`, "For the id 2: Nothing to change"},
		{"post-update_many", `{"updates":[{"id":1,"title":"A"},{"id":2,"status":"future"}]}`, `For the id 2: The status future needs a "date"`},
		{"post-update_many", `{"updates":[{"id":1,"title":"A"},{"id":2,"edits":[{"old_text":"","new_text":"a"}]}]}`, "must not be empty"},
		{"post-update_many", `{"updates":[{"id":1,"alt_text":"A"}]}`, `"alt_text" does not apply to the type post`},
		{"content-replace", `{"old_text":"a"}`, `"new_text" is required`},
		{"content-replace", `{"old_text":"a","new_text":"a"}`, "differ from"},
		{"content-replace", `{"old_text":"<b>a</b>","new_text":"b"}`, "holds markup"},
		{"content-replace", `{"old_text":"a","new_text":"b","ids":[],"dry_run":false}`, "from 1 to 100 ids"},
		{"content-replace", `{"old_text":"a","new_text":"b","from":"2"}`, `"from" must be`},
		{"media-list", `{"without_alt_text":true,"media_type":"video"}`, "Only an image"},
		{"content-gaps", `{"gaps":["no_images"]}`, `Did you mean "no_image"?`},
		{"media-upload", `{"filename":"a.png","data":"https://example.com/a.png"}`, "fetches no URL"},
		{"media-upload", `{"filename":"a.png","data":"not base64!"}`, "is not base64"},
		{"media-upload", `{"filename":"a.png","data":"=="}`, "empty"},
		{"media-upload", `{"filename":"../a.png","data":"AAAA"}`, `"filename" must be`},
		{"system-ping", `{"verbose":true}`, `Unknown argument "verbose"`},
	} {
		invalid(t, editor, c[0], c[1], c[2])
	}
	if requests := l.Site.Requests(t); len(requests) > 0 {
		t.Errorf("the site was asked: %+v", requests)
	}
}

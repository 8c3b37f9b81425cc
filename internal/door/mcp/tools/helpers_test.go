package tools_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const agents = `visitor: {tools: {allow_write_tools: true}}
reader: {user: administrator, tools: {allow_write_tools: true}}
curated: {user: administrator, grant: [edit_posts]}
drafter: {user: administrator, grant: [edit_posts, delete_posts], tools: {allow_write_tools: true}}
librarian: {user: administrator, grant: [edit_books], tools: {allow_write_tools: true}}
asker: {user: administrator, grant_with_approval: [edit_posts], tools: {allow_write_tools: true}}
person: {user: administrator, auth_source: user}
subscriber: {user: subscriber, auth_source: user}
analyst: {user: administrator, grant: [read_private_products, view_woocommerce_reports], tools: {allow_write_tools: true}}
keeper:
  user: administrator
  grant: [read_private_products, edit_products, edit_others_products, edit_published_products, edit_private_products]
  tools: {allow: [wc.product.clear_expired_sales]}
editor:
  user: administrator
  grant: [edit_posts, edit_others_posts, edit_published_posts, edit_pages, upload_files, manage_categories, moderate_comments]
  tools: {allow_write_tools: true}`

type lab struct{ *gatewaytest.Gateway }

// open starts a gateway, after the site has run the PHP and gained the plugins in testdata.
func open(t *testing.T, php string, plugins ...string) lab {
	t.Helper()
	site := wptest.Open(t)
	for _, name := range plugins {
		source, err := os.ReadFile("testdata/" + name + ".php")
		if err != nil {
			t.Fatal(err)
		}
		site.Plugin(t, name, string(source))
	}
	if php != "" {
		site.PHP(t, site.Expand(php), nil)
	}
	return lab{gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents})}
}

func (l lab) as(t *testing.T, agent string) *mcptest.Client {
	t.Helper()
	return mcptest.Connect(t, l.Agent(t, agent))
}

// accept has a person accept a held call, and returns the approval's id.
func (l lab) accept(t *testing.T, held mcptest.Result) string {
	t.Helper()
	id := held.Text("data.approval.id")
	if a, err := l.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Accepted {
		t.Fatalf("accepting %q: %+v, %v", id, a, err)
	}
	return id
}

// stored asks the database for one value.
func (l lab) stored(t *testing.T, query string) string {
	t.Helper()
	return strings.Join(slices.Concat(l.Site.Rows(t, l.Site.Expand(query))...), " ")
}

// has checks pairs of a path into the answer and its value. An absent one is "".
func (l lab) has(t *testing.T, result mcptest.Result, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got, want := result.Text(pair[0]), l.Site.Expand(pair[1]); got != want {
			t.Errorf("%s is %.200q, want %.200q, in %.1500s", pair[0], got, want, result.Body)
		}
	}
}

func says(t *testing.T, result mcptest.Result, words string) {
	t.Helper()
	if !strings.Contains(result.Said, words) {
		t.Errorf("got %.800s, want %q in it", result.Said, words)
	}
}

func invalid(t *testing.T, client *mcptest.Client, tool, arguments, words string) {
	t.Helper()
	says(t, client.Refused(t, enforce.InvalidInput, tool, arguments), words)
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.800q, want %.800q", got, want)
	}
}

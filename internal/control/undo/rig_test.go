package undo_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const agents = `free: {user: administrator, auth_source: user}
editor: {user: editor, auth_source: user}
author: {user: author, auth_source: user}`

// rig is a gateway with an agent that may do anything, in front of a furnished site.
type rig struct {
	*gatewaytest.Gateway
	agent *gatewaytest.Agent
}

// The furniture has ids from 900: see testdata/furniture.sql.
func newRig(t *testing.T) *rig {
	t.Helper()
	// A description fetched in the background would collide with a reset of the site.
	settings := gatewaytest.Config{Agents: agents, Top: "limits: {site_refresh: 1h}"}
	r := &rig{Gateway: gatewaytest.Start(t, wptest.Open(t), settings)}
	r.agent = r.Agent(t, "free")
	r.furnish(t)
	return r
}

func (r *rig) furnish(t *testing.T) {
	t.Helper()
	for statement := range strings.SplitSeq(strings.TrimSuffix(read(t, "furniture.sql"), ";\n"), ";\n") {
		r.Site.Exec(t, statement)
	}
	r.Site.Plugin(t, "furniture", read(t, "furniture.php"))
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// each runs rows on one gateway, each with a fresh site and journal.
func each[Row any](t *testing.T, rows map[string]Row, run func(*testing.T, *rig, Row)) {
	t.Helper()
	r := newRig(t)
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			r.Site.Reset(t)
			r.furnish(t)
			for _, c := range r.changes(t) {
				if err := r.State.Store.DeleteChange(t.Context(), c.ID); err != nil {
					t.Fatal(err)
				}
			}
			run(t, r, row)
		})
	}
}

// split reads "METHOD /route BODY", where a route without a namespace is core's.
func split(call string) (method, target, body string) {
	method, rest, _ := strings.Cut(call, " ")
	route, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(route, "/") {
		route = "/wp/v2/" + route
	}
	return method, "/wp-json" + route, body
}

// write makes calls as the agent, and edit makes them straight on the site as someone else.
func (r *rig) write(t *testing.T, calls ...string) {
	t.Helper()
	for _, call := range calls {
		method, target, body := split(call)
		r.agent.Allowed(t, method, target, body)
	}
}

func (r *rig) edit(t *testing.T, calls ...string) {
	t.Helper()
	for _, call := range calls {
		method, target, body := split(call)
		if reply := r.Site.Direct(t, "administrator", method, target, body); reply.Status >= 300 {
			t.Fatalf("%s: %d %s", call, reply.Status, reply.Body)
		}
	}
}

func (r *rig) changes(t *testing.T) (changes []*undo.Change) {
	t.Helper()
	for c, err := range r.Operator().Journal.List(t.Context(), undo.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		changes = append(changes, c)
	}
	return changes
}

func (r *rig) plan(t *testing.T) []undo.Step {
	t.Helper()
	plan, err := r.Operator().PlanUndo(t.Context(), operator.Named("operator"), r.changes(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (r *rig) apply(t *testing.T, plan []undo.Step) []undo.Step {
	t.Helper()
	steps, err := r.Operator().Undo(t.Context(), operator.Named("operator"), plan, nil)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

// undoAll wants every change to be planned, and taken back, in full.
func (r *rig) undoAll(t *testing.T) {
	t.Helper()
	plan := r.plan(t)
	if len(plan) == 0 {
		t.Fatal("no change was kept")
	}
	for i, step := range r.apply(t, plan) {
		if plan[i].State != undo.Ready || step.State != undo.Undone || step.Note != plan[i].Note {
			t.Errorf("%s was planned as %s (%s), and ended as %s (%s)", step.Change.Summary, plan[i].State, plan[i].Note, step.State, step.Note)
		}
	}
}

// wantSteps compares steps with the beginnings of "STATE: NOTE".
func wantSteps(t *testing.T, steps []undo.Step, want ...string) {
	t.Helper()
	var got []string
	for _, step := range steps {
		got = append(got, fmt.Sprintf("%s: %s", step.State, step.Note))
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("the steps are %q, want %q", got, want)
	}
}

// rows is the site's content as the database has it. It leaves out only what any save
// or the trash leaves behind (docs/reference/approvals.md lists that), and new objects in the trash.
func (r *rig) rows(t *testing.T) (rows []string) {
	t.Helper()
	const livePosts = `SELECT ID FROM wp_posts WHERE post_type <> 'revision' AND (ID < 1000 OR post_status <> 'trash')`
	for _, query := range []string{
		`SELECT 'post', ID, post_author, IF(post_date_gmt = 0, 'floating', post_date), post_date_gmt, post_content, post_title, post_excerpt,
			post_status, comment_status, ping_status, post_password, post_name, post_parent, menu_order, comment_count
			FROM wp_posts WHERE ID IN (` + livePosts + `)`,
		`SELECT 'meta', post_id, meta_key, meta_value FROM wp_postmeta WHERE post_id IN (` + livePosts + `) AND meta_value <> ''
			AND meta_key NOT REGEXP '^(_wp_trash_meta_|_wp_old_|_wp_desired_post_slug|_pingme|_encloseme)'`,
		`SELECT 'link', object_id, term_taxonomy_id FROM wp_term_relationships WHERE object_id IN (` + livePosts + `)`,
		`SELECT 'comment', c.* FROM wp_comments c WHERE comment_ID < 1000 OR comment_approved NOT IN ('trash', 'post-trashed')`,
		`SELECT 'term', term_id, name, slug, description, parent FROM wp_terms JOIN wp_term_taxonomy USING (term_id) WHERE taxonomy <> 'post_format'`,
		`SELECT 'term meta', term_id, meta_key, meta_value FROM wp_termmeta`,
		`SELECT 'option', option_name, option_value FROM wp_options WHERE option_name IN ('sticky_posts', 'blogname', 'blogdescription',
			'posts_per_page', 'use_smilies', 'timezone_string', 'show_on_front', 'page_on_front', 'page_for_posts', 'site_logo', 'default_comment_status')`,
	} {
		for _, row := range r.Site.Rows(t, query) {
			rows = append(rows, strings.Join(row, "|"))
		}
	}
	return rows
}

func (r *rig) wantRows(t *testing.T, want []string) {
	t.Helper()
	got := r.rows(t)
	for _, row := range want {
		if !slices.Contains(got, row) {
			t.Errorf("lost   %s", row)
		}
	}
	for _, row := range got {
		if !slices.Contains(want, row) {
			t.Errorf("gained %s", row)
		}
	}
}

package people_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// pluginField is shown only to administrators.
const pluginField = `add_action('rest_api_init', fn() => register_rest_field('post', 'margin', [
	'get_callback' => fn() => current_user_can('manage_options') ? 'forty percent' : '', 'update_callback' => fn() => true, 'schema' => ['type' => 'string'],
]));`

func TestAPersonSeesOnlyWhatTheyCouldRead(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "field", pluginField)
	// The second site is the same WordPress, so only the gateway keeps the two apart.
	r := start(t, site, gatewaytest.Config{Agents: "asker: {user: administrator}"})
	text, err := os.ReadFile(r.ConfigPath)
	testkit.Must(t, err)
	head, _, _ := strings.Cut(string(text), "\nagents:")
	testkit.Must(t, os.WriteFile(r.ConfigPath, fmt.Appendf(nil, `%s
  shop: {url: %q, users: {administrator: {password: %q}}}
agents:
  asker: {site: blog, user: administrator, auth_source: user, %[4]s}
  free: {site: blog, user: administrator, auth_source: user}
  shop-asker: {site: shop, user: administrator, auth_source: user, %[4]s}
  shop-free: {site: shop, user: administrator, auth_source: user, connect: false}
limits: {site_refresh: 1h}
`, head, site.URL, site.Users["administrator"].Password, holdAll), 0o600))
	testkit.Must(t, r.Reload(t.Context()))
	o, ctx := r.Operator(), t.Context()
	editor, admin := r.signIn("editor"), r.signIn("administrator")

	t.Run("another site shows nothing, even to an administrator", func(t *testing.T) {
		r := rig{r.Gateway, t}
		held := r.hold("shop-asker", "POST", posts+"/{own_draft_post}", `{"title":"Shop"}`)
		shop := r.Agent(t, "shop-free")
		shop.Allowed(t, "POST", posts+"/{own_publish_post}", `{"title":"Shop"}`)
		_, err := o.Suspend(ctx, root, "shop-asker", "")
		testkit.Must(t, err)
		change := r.changes(root)
		for want, actions := range map[error][]func() error{
			approval.ErrNotFound: {r.accepting(admin, held), r.rejecting(admin, held), func() error { _, err := o.ShowApproval(ctx, admin, held); return err }},
			undo.ErrNotFound: {
				func() error { _, err := o.ShowChange(ctx, admin, change[0].ID); return err },
				func() error { _, err := o.PlanUndo(ctx, admin, change, nil); return err },
				func() error {
					_, err := o.Undo(ctx, admin, []undo.Step{{Change: change[0], State: undo.Ready}}, nil)
					return err
				},
			},
			operator.ErrNoAgent: {
				func() error { _, err := o.Suspend(ctx, admin, "shop-free", ""); return err },
				func() error { _, err := o.Resume(ctx, admin, "shop-asker"); return err },
				func() error { _, err := o.RevokeAgentTokens(ctx, admin, "shop-free", nil); return err },
			},
			store.ErrUnknownToken: {func() error { _, err := o.RevokeToken(ctx, admin, shop.TokenID); return err }},
		} {
			for _, action := range actions {
				r.refused(want, want.Error(), action)
			}
		}
		testkit.Must(t, o.CountCalls(ctx, time.Now()))
		if all := r.everythingListed(root); !strings.Contains(all, "shop-free") || !strings.Contains(all, "counted") {
			t.Errorf("an operator of all sites is shown only %s", all)
		}
		if all := r.everythingListed(admin); strings.Contains(all, "shop") || strings.Contains(all, "counted") || !strings.Contains(all, "asker") {
			t.Errorf("the administrator of blog is shown %s", all)
		}
	})

	t.Run("an agent that moves leaves its past behind", func(t *testing.T) {
		r := rig{r.Gateway, t}
		_, err := o.State.Tokens.Connect(ctx, "shop-free", store.Connection{Site: "shop", PersonID: 1, Login: "shopkeeper"}, time.Hour)
		testkit.Must(t, err)
		_, err = operator.ForCommand(r.ConfigPath).Suspend(ctx, root, "shop-free", "the shop's reason")
		testkit.Must(t, err)
		_, err = o.Resume(ctx, root, "shop-free")
		testkit.Must(t, err)
		text, err := os.ReadFile(r.ConfigPath)
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(r.ConfigPath, bytes.Replace(text, []byte("shop-free: {site: shop"), []byte("shop-free: {site: blog"), 1), 0o600))
		testkit.Must(t, r.Reload(ctx))
		all := r.everythingListed(admin)
		for _, past := range []string{"shopkeeper", "the shop's reason", "counted"} {
			testkit.Equal(t, "whether the administrator of blog is shown "+past, strings.Contains(all, past), false)
		}

		_, err = operator.ForCommand(r.ConfigPath).Suspend(ctx, root, "shop-free", "the blog's reason")
		testkit.Must(t, err)
		testkit.Equal(t, "the latest record", r.activity(admin)[0].Detail, "the blog's reason")
	})

	t.Run("agents and others' activity take manage_options", func(t *testing.T) {
		r := rig{r.Gateway, t}
		token := r.Agent(t, "free").TokenID
		for _, action := range []func(by operator.Actor) error{
			func(by operator.Actor) error { _, err := o.Suspend(ctx, by, "free", ""); return err },
			func(by operator.Actor) error { _, err := o.Resume(ctx, by, "free"); return err },
			func(by operator.Actor) error { _, err := o.RevokeToken(ctx, by, token); return err },
		} {
			r.refused(operator.ErrNotAllowed, `"manage_options"`, func() error { return action(editor) })
			testkit.Must(t, action(admin))
		}
		for _, record := range r.activity(editor) {
			testkit.Equal(t, "whose record the editor sees", record.Operator, "editor")
		}
		if all := r.everythingListed(editor); strings.Contains(all, token) || strings.Contains(all, "counted") {
			t.Errorf("an editor is shown %s", all)
		}
	})

	t.Run("a plugin's stored field is withheld", func(t *testing.T) {
		id := rig{r.Gateway, t}.hold("asker", "POST", posts+"/{others_draft_post}", `{"status":"publish"}`)
		for by, want := range map[operator.Actor]bool{editor: false, admin: true} {
			shown, err := o.ShowApproval(ctx, by, id)
			testkit.Must(t, err)
			all := string(rawjson.Encode(shown.Held))
			testkit.Equal(t, "whether "+by.Name+" sees the field", strings.Contains(all, "forty percent"), want)
			testkit.Equal(t, "the content", shown.Held.Preview.Content, "body of others_draft_post")
		}
	})
}

// everythingListed prints all that the operator's lists show someone. Each count of calls prints as "counted".
func (r rig) everythingListed(by operator.Actor) string {
	r.t.Helper()
	o, ctx := r.Operator(), r.t.Context()
	var all strings.Builder
	add := func(list any, err error) {
		testkit.Must(r.t, err)
		all.Write(rawjson.Encode(list))
	}
	add(o.PendingApprovals(ctx, by))
	add(o.RecentApprovals(ctx, by, 100))
	add(o.AgentNames(ctx, by))
	add(o.Standings(ctx, by))
	add(o.ListSuspensions(ctx, by))
	add(o.ListTokens(ctx, by))
	add(r.changes(by), nil)
	add(r.activity(by), nil)
	agents, err := o.ListAgents(ctx, by)
	add(slices.Collect(maps.Keys(agents)), err)
	budgets, err := o.Budgets(ctx, by, time.Now())
	add(slices.Collect(maps.Keys(budgets)), err)
	add(nil, o.Tallies(ctx, by, time.Hour, time.Now().Add(-2*time.Hour), "", func(time.Time, string, int) { all.WriteString("counted") }))
	return all.String()
}

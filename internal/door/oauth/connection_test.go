package oauth_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func TestAConnectionIsATokenLikeAnyOther(t *testing.T) {
	r := start(t, settings)
	ctx, root := t.Context(), operator.Named("root")

	t.Run("it keeps one id, its agent's limits and its held calls", func(t *testing.T) {
		first := r.connect(t, "resource", r.URL+"/mcp")
		client := mcptest.Connect(t, r.as(first.access))
		client.Allowed(t, "post-create", `{"title":"A draft"}`)
		client.Refused(t, enforce.ApprovalRequired, "post-create", `{"title":"Held","status":"publish"}`)
		next := r.got(t, r.refresh(t, first))
		testkit.Equal(t, "rotated", next.id == first.id && next.access != first.access && next.refresh != first.refresh, true)
		tokens, err := r.Operator().ListTokens(ctx, root)
		testkit.Must(t, err)
		testkit.Equal(t, "the listing", fmt.Sprint(len(tokens), " ", tokens[0].Label), "1 Helper (127.0.0.1), connected by editor")

		pending, err := r.Operator().Approvals.Pending(ctx)
		testkit.Must(t, err)
		r.as(next.access).Allowed(t, "GET", "/_gateway/v1/approvals/"+pending[0].ID, "").WantFields(t, map[string]string{"status": "pending"})
		_, err = r.Operator().Accept(ctx, root, pending[0].ID)
		testkit.Must(t, err)
		testkit.Equal(t, "published", r.Site.Rows(t, `SELECT post_status FROM wp_posts WHERE post_title = 'Held' AND post_type = 'post'`), [][]string{{"publish"}})
		for _, record := range r.records(t, func(e audit.Record) bool { return e.Write }) {
			testkit.Equal(t, "whose call", record.TokenID+" "+record.ConnectedBy, first.id+" editor")
		}

		whole := r.as(r.connect(t).access)
		whole.Refused(t, enforce.CapabilityNotPermitted, "DELETE", "/wp-json/wp/v2/posts/{others_draft_post}", "")
		_, err = r.Operator().Suspend(ctx, root, "writer", "a test")
		testkit.Must(t, err)
		whole.Refused(t, enforce.AgentSuspended, "GET", "/wp-json/wp/v2/posts", "")
		_, err = r.Operator().Resume(ctx, root, "writer")
		testkit.Must(t, err)
	})

	t.Run("it shares its agent's budget with every other token", func(t *testing.T) {
		r.Reconfigure(t, gatewaytest.Config{Site: "sign_in: true", Agents: strings.Replace(agents, "connect: true", "connect: true\n  budgets: [{limit: 1, per: 1h}]", 1)})
		defer r.Reconfigure(t, settings)
		c := r.connect(t)
		r.as(c.access).Do(t, "POST", "/wp-json/wp/v2/posts", `{"title":"The last of the budget"}`)
		for _, agent := range []*gatewaytest.Agent{r.as(c.access), r.as(r.connect(t).access), r.Agent(t, "writer")} {
			agent.Refused(t, enforce.BudgetExhausted, "POST", "/wp-json/wp/v2/posts", `{"title":"One more"}`)
		}
	})

	t.Run("an old refresh token gets the current one within its grace, and then ends all", func(t *testing.T) {
		first := r.connect(t)
		second := r.got(t, r.refresh(t, first))
		testkit.Equal(t, "a racer's", r.got(t, r.refresh(t, first)).refresh, second.refresh)
		r.age(t, first.id, grant.Grace+time.Second)
		third := r.got(t, r.refresh(t, second))
		testkit.Equal(t, "a later racer's", r.got(t, r.refresh(t, second)).refresh, third.refresh)
		wantError(t, r.refresh(t, first), 400, "invalid_grant", "used again")
		r.wantEnded(t, third, "used again")
	})

	t.Run("an idle one expires, and is swept", func(t *testing.T) {
		c := r.connect(t)
		r.age(t, c.id, grant.IdleLife)
		wantError(t, r.refresh(t, c), 400, "invalid_grant", "expired")
		r.age(t, c.id, 30*24*time.Hour)
		testkit.Must(t, r.State.Store.Sweep(ctx, time.Now()))
		_, err := r.State.Store.Token(ctx, c.id)
		testkit.Equal(t, "swept", errors.Is(err, store.ErrUnknownToken), true)
	})

	t.Run("its client, its person and an operator can end it", func(t *testing.T) {
		a, b, c, d := r.connect(t), r.connect(t), r.connect(t), r.connect(t)
		other := r.register(t, `"token_endpoint_auth_method":"none"`).Text("client_id")
		wantError(t, r.post(t, "/oauth/revoke", "token", a.access, "client_id", other), 400, "invalid_grant", "another client")
		wantError(t, r.post(t, "/oauth/revoke", "token", r.Agent(t, "plain").Token), 400, "unsupported_token_type", "operator")
		for _, token := range []string{a.access, b.refresh, b.refresh, "unknown"} {
			testkit.Equal(t, "a revocation", r.post(t, "/oauth/revoke", "token", token).Status, 200)
		}
		r.wantEnded(t, a, "its client")
		r.wantEnded(t, b, "its client")

		theirs, err := r.Operator().ListConnections(ctx, r.person("author"))
		testkit.Equal(t, "another person's list", fmt.Sprint(theirs, err), "[] <nil>")
		testkit.Equal(t, "another person's try", errors.Is(r.Operator().EndConnection(ctx, r.person("author"), c.id), store.ErrUnknownToken), true)
		testkit.Must(t, r.Operator().EndConnection(ctx, r.editor, c.id))
		r.wantEnded(t, c, "")
		_, err = operator.ForCommand(r.ConfigPath).RevokeAnyToken(ctx, root, d.id)
		testkit.Must(t, err)
		r.wantEnded(t, d, "")
	})

	t.Run("it outlives a rotation of keys, and ends with the key that it is on", func(t *testing.T) {
		moved, stayed := r.connect(t), r.connect(t)
		old := r.row(t, moved).KeyID
		_, err := r.Operator().RotateKey(ctx, root)
		testkit.Must(t, err)
		next := r.got(t, r.refresh(t, moved))
		testkit.Must(t, r.State.Store.Sweep(ctx, time.Now()))
		testkit.Equal(t, "all work", r.works(t, moved) && r.works(t, stayed) && r.works(t, next), true)
		_, err = r.Operator().DropKey(ctx, root, old)
		testkit.Must(t, err)
		r.wantEnded(t, stayed, "")
		testkit.Equal(t, "the old key's and the new one's", fmt.Sprint(r.works(t, moved), r.works(t, next)), "false true")
	})

	t.Run("it ends when its agent is widened past its person, or takes no connections", func(t *testing.T) {
		for why, changed := range map[string]string{
			"no longer do all": strings.Replace(agents, "[edit_posts]", "[edit_posts, list_users]", 1),
			"":                 strings.Replace(agents, "connect: true", "connect: false", 1) + "\nother: {user: administrator, connect: true}",
		} {
			c := r.connect(t)
			r.Reconfigure(t, gatewaytest.Config{Site: "sign_in: true", Agents: changed})
			testkit.Eventually(t, "the end", func() bool { return !r.works(t, c) })
			r.Reconfigure(t, settings)
			r.wantEnded(t, c, why)
		}
	})

	t.Run("it ends with a restore", func(t *testing.T) {
		c := r.connect(t)
		_, err := r.Operator().MakeSafe(ctx, root, r.Operator().Config(), false)
		testkit.Must(t, err)
		testkit.Equal(t, "passwords", r.passwords(t), 0)
		_, err = r.Operator().Resume(ctx, root, "writer")
		testkit.Must(t, err)
		r.wantEnded(t, c, "")
		r.browser = r.SignIn(t, "editor")
	})

	t.Run("it keeps its person's credential, and no longer than it lasts", func(t *testing.T) {
		c := r.connect(t)
		r.browser.Post(t, "/console/signout")
		testkit.Equal(t, "passwords after signing out", r.passwords(t), 1)
		c = r.got(t, r.refresh(t, c))
		_, err := operator.ForCommand(r.ConfigPath).RevokeAgentTokens(ctx, root, "writer", nil)
		testkit.Must(t, err)
		testkit.Equal(t, "passwords after the end", r.passwords(t), 0)
		r.wantEnded(t, c, "")
	})
}

func TestARefreshAsksWordPressAboutThePerson(t *testing.T) {
	r := start(t, settings)
	id := r.editor.Person.UserID
	setRole := func(role string) {
		r.Site.Exec(t, `UPDATE wp_usermeta SET meta_value = ? WHERE user_id = ? AND meta_key = 'wp_capabilities'`, fmt.Sprintf(`a:1:{s:%d:"%s";b:1;}`, len(role), role), id)
	}

	c := r.connect(t)
	mend, err := r.Site.AddPlugin("down", `<?php http_response_code(503); exit;`)
	testkit.Must(t, err)
	wantError(t, r.refresh(t, c), 503, "temporarily_unavailable", "try again")
	testkit.Must(t, mend())
	testkit.Eventually(t, "a refresh once the site is back", func() bool { return r.refresh(t, c).Status == 200 })
	c = r.got(t, r.refresh(t, c))

	setRole("author")
	wantError(t, r.refresh(t, c), 400, "invalid_grant", "no longer do all")
	r.wantEnded(t, c, "no longer do all")
	setRole("editor")

	// All of the person's connections end, so that signing in again revives none.
	c, sibling := r.connect(t), r.connect(t)
	r.Site.Exec(t, `DELETE FROM wp_usermeta WHERE user_id = ? AND meta_key = '_application_passwords'`, id)
	wantError(t, r.refresh(t, c), 400, "invalid_grant", "sign-in")
	r.SignIn(t, "editor")
	r.wantEnded(t, c, "sign-in")
	r.wantEnded(t, sibling, "sign-in")

	c = r.connect(t)
	r.Site.Exec(t, `DELETE FROM wp_users WHERE ID = ?`, id)
	wantError(t, r.refresh(t, c), 400, "invalid_grant", "sign-in")
	r.wantEnded(t, c, "sign-in")
}

func TestRacersOnTwoReplicasGetOneSuccessor(t *testing.T) {
	c := settings
	c.Top = fmt.Sprintf("state: {postgres: %q, secret: %s=}", pgtest.URL(t), strings.Repeat("A", 43))
	one := start(t, c)
	replicas := []*rig{one, one.on(gatewaytest.Start(t, one.Site, c))}
	race := func(pairs ...string) []gatewaytest.Reply {
		replies := make([]gatewaytest.Reply, 8)
		var racers sync.WaitGroup
		for i := range replies {
			r := replicas[i%2]
			request := r.formRequest(t, "/oauth/token", pairs...)
			racers.Go(func() { replies[i], _ = r.as("").Send(request) })
		}
		racers.Wait()
		return replies
	}

	held := one.got(t, replicas[1].redeem(t, one.code(t)))
	for range 2 {
		replies := race("grant_type", "refresh_token", "refresh_token", held.refresh)
		held = one.got(t, replies[0])
		for i, reply := range replies {
			got := one.got(t, reply)
			testkit.Equal(t, "the successor", got.refresh, held.refresh)
			testkit.Equal(t, "works at the other replica", replicas[(i+1)%2].works(t, got), true)
		}
	}
	testkit.Equal(t, "the generation", one.row(t, held).Connection.Generation, 3)
	testkit.Equal(t, "a revocation", one.post(t, "/oauth/revoke", "token", held.refresh).Status, 200)
	testkit.Eventually(t, "the end at the other replica", func() bool { return !replicas[1].works(t, held) })

	replies := race("grant_type", "authorization_code", "code", one.code(t), "code_verifier", verifier)
	testkit.Equal(t, "winners of one code", len(slices.DeleteFunc(replies, func(r gatewaytest.Reply) bool { return r.Status != 200 })), 1)
	one.browser.Post(t, "/console/signout")
	testkit.Equal(t, "passwords", one.passwords(t), 0)
}

func TestAConnectionEndsWhenItsAgentsRoleGrowsPastItsPerson(t *testing.T) {
	r := start(t, gatewaytest.Config{Site: "sign_in: true", Agents: "writer: {user: author, role: author, connect: true}", Top: "limits: {site_refresh: 2s}"})
	c := r.connect(t, "resource", r.URL)
	r.Site.Exec(t, `UPDATE wp_options SET option_value = REPLACE(option_value, ?, ?) WHERE option_name = 'wp_user_roles'`,
		`"Author";s:12:"capabilities";a:10:{`, `"Author";s:12:"capabilities";a:11:{s:10:"list_users";b:1;`)
	testkit.Eventually(t, "the end", func() bool { return r.as(c.access).Do(t, "GET", "/_gateway/v1/whoami", "").Status == 401 })
	r.wantEnded(t, c, "no longer do all")
}

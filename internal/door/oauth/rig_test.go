package oauth_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	callback = "http://127.0.0.1:7777/callback"
	verifier = "a-verifier-that-is-long-enough-for-RFC-7636-to-take"
	agents   = `writer:
  user: author
  grant: [edit_posts]
  grant_with_approval: [publish_posts]
  tools: {allow_write_tools: true}
  connect: true
plain: {user: administrator}`
	listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
)

var settings = gatewaytest.Config{Site: "sign_in: true", Agents: agents}

// rig is a gateway with an editor who has signed in, and a registered public client.
type rig struct {
	*gatewaytest.Gateway
	browser *gatewaytest.Browser
	editor  operator.Actor
	client  string
}

func start(t *testing.T, c gatewaytest.Config) *rig {
	t.Helper()
	r := &rig{Gateway: gatewaytest.Start(t, wptest.Open(t).Lighten(t), c)}
	r.browser, r.editor = r.SignIn(t, "editor"), r.person("editor")
	r.client = r.register(t, `"token_endpoint_auth_method":"none"`).Text("client_id")
	return r
}

// SignIn ends on a page that asks the site nothing about the person's rights.
func (r *rig) SignIn(t *testing.T, login string) *gatewaytest.Browser {
	t.Helper()
	b := gatewaytest.NewBrowser(r.URL)
	b.SignIn(t, r.Site, login, "/console/login?next=/connections")
	return b
}

func (r *rig) person(role string) operator.Actor {
	user := r.Site.Users[role]
	return operator.AsPerson(signin.Person{Site: "blog", UserID: user.ID, Login: user.Login})
}

// on returns the rig as it is at another replica.
func (r rig) on(g *gatewaytest.Gateway) *rig {
	r.Gateway = g
	return &r
}

func (r *rig) as(token string) *gatewaytest.Agent {
	return &gatewaytest.Agent{Gateway: r.Gateway, Token: token}
}

func (r *rig) register(t *testing.T, more string) gatewaytest.Reply {
	t.Helper()
	return r.as("").Do(t, "POST", "/oauth/register", `{"client_name":"Helper","redirect_uris":["`+callback+`"],`+more+`}`)
}

// with changes a form by pairs of name and value. An empty value removes the parameter.
func with(form url.Values, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if form.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			form.Del(pairs[i])
		}
	}
	return form.Encode()
}

func (r *rig) authorize(t *testing.T, pairs ...string) gatewaytest.Reply {
	t.Helper()
	return r.as("").Do(t, "GET", "/oauth/authorize?"+with(url.Values{
		"client_id": {r.client}, "redirect_uri": {callback}, "response_type": {"code"}, "state": {"a state"}, "scope": {"openid email"},
		"code_challenge": {grant.Digest(verifier)}, "code_challenge_method": {"S256"},
	}, pairs...), "")
}

func queryOf(t *testing.T, address string) url.Values {
	t.Helper()
	u, err := url.Parse(address)
	testkit.Must(t, err)
	return u.Query()
}

// ask returns what the consent page is given.
func (r *rig) ask(t *testing.T, pairs ...string) string {
	t.Helper()
	asked := r.authorize(t, pairs...)
	if asked.Status != http.StatusSeeOther || !strings.Contains(asked.Header.Get("Location"), "/console/connect?request=") {
		t.Fatalf("the request did not lead to consent: %v, %s", asked, asked.Header.Get("Location"))
	}
	return queryOf(t, asked.Header.Get("Location")).Get("request")
}

func (r *rig) code(t *testing.T, pairs ...string) string {
	t.Helper()
	redirect, err := r.Operator().Connect(t.Context(), r.editor, r.ask(t, pairs...), "writer", true)
	testkit.Must(t, err)
	return queryOf(t, redirect).Get("code")
}

func (r *rig) formRequest(t *testing.T, path string, pairs ...string) *http.Request {
	return r.as("").Request(t, "POST", path, with(url.Values{"client_id": {r.client}}, pairs...), "Content-Type", "application/x-www-form-urlencoded")
}

func (r *rig) post(t *testing.T, path string, pairs ...string) gatewaytest.Reply {
	t.Helper()
	reply, err := r.as("").Send(r.formRequest(t, path, pairs...))
	testkit.Must(t, err)
	return reply
}

func (r *rig) redeem(t *testing.T, code string, pairs ...string) gatewaytest.Reply {
	t.Helper()
	return r.post(t, "/oauth/token", append([]string{"grant_type", "authorization_code", "code", code, "code_verifier", verifier, "redirect_uri", callback}, pairs...)...)
}

func (r *rig) refresh(t *testing.T, c connection, pairs ...string) gatewaytest.Reply {
	t.Helper()
	return r.post(t, "/oauth/token", append([]string{"grant_type", "refresh_token", "refresh_token", c.refresh}, pairs...)...)
}

// connection is what a client holds.
type connection struct{ id, access, refresh string }

func (r *rig) got(t *testing.T, reply gatewaytest.Reply) connection {
	t.Helper()
	if reply.Status != http.StatusOK {
		t.Fatalf("no tokens: %v", reply)
	}
	refresh := reply.Text("refresh_token")
	return connection{r.State.Grants.Read(refresh).Connection, reply.Text("access_token"), refresh}
}

// connect redeems a code from consent, for a request that the pairs change. Without any it
// stores what consent would, which saves the ten requests that check the person.
func (r *rig) connect(t *testing.T, pairs ...string) connection {
	t.Helper()
	if pairs != nil {
		return r.got(t, r.redeem(t, r.code(t, pairs...)))
	}
	person, state := r.editor.Person, r.Operator().State
	token, err := state.Tokens.Connect(t.Context(), "writer", store.Connection{
		Site: person.Site, PersonID: person.UserID, Login: person.Login, ClientID: grant.ClientID(r.client), NonceHash: grant.Digest("nonce"),
	}, grant.CodeLife)
	testkit.Must(t, err)
	code, err := state.Grants.Sign(grant.Secret{Connection: token.ID, Nonce: "nonce", Redirect: grant.Digest(callback), Challenge: grant.Digest(verifier)})
	testkit.Must(t, err)
	return r.got(t, r.redeem(t, code))
}

// works tries the access token at /mcp.
func (r *rig) works(t *testing.T, c connection) bool {
	t.Helper()
	reply := r.as(c.access).Do(t, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if reply.Status != http.StatusOK && reply.Status != http.StatusUnauthorized {
		t.Fatalf("ping: %v", reply)
	}
	return reply.Status == http.StatusOK
}

func wantError(t *testing.T, reply gatewaytest.Reply, status int, code, words string) {
	t.Helper()
	if reply.Status != status || reply.Text("error") != code || !strings.Contains(reply.Text("error_description"), words) {
		t.Errorf("got %v, want %d %s with %q", reply, status, code, words)
	}
}

// wantEnded checks both tokens, the listing and the one record of the end.
func (r *rig) wantEnded(t *testing.T, c connection, why string) {
	t.Helper()
	testkit.Eventually(t, "the access token's refusal", func() bool { return !r.works(t, c) })
	wantError(t, r.refresh(t, c), 400, "invalid_grant", "has ended")
	testkit.Equal(t, "revoked", r.row(t, c).RevokedAt.IsZero(), false)
	var records []audit.Record
	testkit.Eventually(t, "the record of the end", func() bool {
		records = r.records(t, func(e audit.Record) bool { return e.TokenID == c.id && e.Action == "token.revoke" })
		return records != nil
	})
	if len(records) != 1 || !strings.Contains(records[0].Detail, why) {
		t.Errorf("the records of the end are %+v, want one with %q", records, why)
	}
}

func (r *rig) records(t *testing.T, keep func(audit.Record) bool) (records []audit.Record) {
	t.Helper()
	for entry, err := range audit.List(t.Context(), r.State.AuditDir, audit.Filter{}) {
		if testkit.Must(t, err); keep(entry.Record) {
			records = append(records, entry.Record)
		}
	}
	return records
}

func (r *rig) row(t *testing.T, c connection) store.Token {
	t.Helper()
	row, err := r.State.Store.Token(t.Context(), c.id)
	testkit.Must(t, err)
	return row
}

// age moves a connection's stored times back, as if that long had passed.
func (r *rig) age(t *testing.T, id string, by time.Duration) {
	t.Helper()
	_, err := r.State.Store.RenewConnection(t.Context(), id, func(row *store.Token) error {
		row.ExpiresAt = row.ExpiresAt.Add(-by)
		for i := range row.Connection.Rotations {
			row.Connection.Rotations[i] -= by.Milliseconds()
		}
		return nil
	})
	testkit.Must(t, err)
}

// passwords counts those that the gateway has made for the editor.
func (r *rig) passwords(t *testing.T) int {
	t.Helper()
	rows := r.Site.Rows(t, `SELECT meta_value FROM wp_usermeta WHERE user_id = ? AND meta_key = '_application_passwords'`, r.editor.Person.UserID)
	return strings.Count(rows[0][0], `"uuid"`) - 1
}

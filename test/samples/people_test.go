package samples

import (
	"errors"
	"net/http"
	"net/url"
	"testing"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

const callback = "http://127.0.0.1:7777/callback"

// signedIn is what an editor's browser and their assistant had in hand.
type signedIn struct {
	At      time.Time `json:"at"`
	Session string    `json:"session"`
	Client  string    `json:"client_id"`
	Refresh string    `json:"refresh_token"`
}

// connect signs the editor in, and connects an assistant as the agent "assistant".
func connect(t *testing.T, g *gatewaytest.Gateway) *signedIn {
	t.Helper()
	const verifier = "a-verifier-that-is-long-enough-for-RFC-7636-to-take"
	stranger, browser := &gatewaytest.Agent{Gateway: g}, gatewaytest.NewBrowser(g.URL)
	browser.Client.Transport = &http.Transport{DisableKeepAlives: true} // An idle connection would outlive the bubble.
	browser.SignIn(t, g.Site, "editor", "/console/login")
	client := stranger.Do(t, http.MethodPost, "/oauth/register",
		`{"client_name":"Sample","redirect_uris":["`+callback+`"],"token_endpoint_auth_method":"none"}`).Text("client_id")
	consent := browser.Follow(t, browser.Get(t, "/oauth/authorize?"+url.Values{
		"client_id": {client}, "redirect_uri": {callback}, "response_type": {"code"},
		"code_challenge": {grant.Digest(verifier)}, "code_challenge_method": {"S256"},
	}.Encode()))
	allowed := browser.Post(t, "/console/connect", "request", gatewaytest.HiddenFields(consent).Get("request"), "agent", "assistant", "decision", "allow")
	back, err := url.Parse(allowed.Header.Get("Location"))
	testkit.Must(t, err)
	tokens := browser.Post(t, "/oauth/token",
		"grant_type", "authorization_code", "client_id", client, "code", back.Query().Get("code"), "code_verifier", verifier, "redirect_uri", callback)

	p := &signedIn{At: time.Now().UTC(), Client: client, Refresh: tokens.Text("refresh_token")}
	console, err := url.Parse(g.URL + "/console/")
	testkit.Must(t, err)
	for _, cookie := range browser.Client.Jar.Cookies(console) {
		if person, _ := signin.PersonOf(t.Context(), g.State.Store, cookie.Value, p.At); person != nil {
			p.Session = cookie.Value
		}
	}
	return p
}

// check reads the session, the connection and the credential as of the day they were made, since all three have expired.
// It then deletes the credential, which a gateway would take to the address of a site that is long gone.
func (p *signedIn) check(t *testing.T, settings config.State) {
	t.Helper()
	ctx := t.Context()
	s, err := state.Open(ctx, settings)
	testkit.Must(t, err)
	defer s.Close()

	person, err := signin.PersonOf(ctx, s.Store, p.Session, p.At)
	if err != nil || person == nil || person.Login != "editor" {
		t.Fatalf("the session is of %+v: %v", person, err)
	}
	connections, err := s.Store.Connections(ctx, p.At)
	refresh := s.Grants.Read(p.Refresh)
	if err != nil || len(connections) != 1 || refresh == nil {
		t.Fatalf("the connections are %+v, and the refresh token reads as %+v: %v", connections, refresh, err)
	}
	c := connections[0].Connection
	testkit.Equal(t, "the connection", []any{connections[0].ID, c.PersonID, c.ClientID}, []any{refresh.Connection, person.UserID, grant.ClientID(p.Client)})

	credential, err := s.Store.CredentialOf(ctx, person.Site, person.UserID)
	if err != nil || credential == nil {
		t.Fatalf("the editor has no credential: %v", err)
	}
	_, err = signin.Keeper{State: s}.Secrets([]store.Credential{*credential})
	testkit.Must(t, errors.Join(err, s.Store.DeleteCredential(ctx, credential.ID)))
}

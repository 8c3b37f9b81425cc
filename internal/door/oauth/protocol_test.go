package oauth_test

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestTheServerExistsOnlyWhileAnAgentHasConnect(t *testing.T) {
	off := gatewaytest.Config{Site: "sign_in: true", Agents: "plain: {user: administrator}"}
	r := &rig{Gateway: gatewaytest.Start(t, wptest.Open(t).Lighten(t), off)}
	stranger := r.as("")
	wantOff := func() {
		t.Helper()
		for _, path := range []string{"/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource/mcp", "/oauth/authorize", "/oauth/token", "/mcp"} {
			reply := stranger.Do(t, "GET", path, "")
			testkit.Equal(t, path, fmt.Sprint(reply.Status, " ", reply.Header.Get("WWW-Authenticate")), "401 Bearer")
		}
		if list := r.Agent(t, "plain").Allowed(t, "POST", "/mcp", listTools); strings.Contains(string(list.Body), "securitySchemes") {
			t.Errorf("tools ask for OAuth: %v", list)
		}
	}
	wantOff()

	r.Reconfigure(t, settings)
	for _, resource := range []string{"", "/mcp", "/wp-json/mcp/mcp-adapter-default-server"} {
		address := "/.well-known/oauth-protected-resource" + resource
		challenge := stranger.Do(t, "POST", cmp.Or(resource, "/wp-json/wp/v2/posts"), listTools).Header.Get("WWW-Authenticate")
		testkit.Equal(t, "the challenge", challenge, `Bearer resource_metadata="`+r.URL+address+`", scope="wordpress"`)
		found, err := oauthex.GetProtectedResourceMetadata(t.Context(), r.URL+address, r.URL+resource, nil)
		testkit.Must(t, err)
		testkit.Equal(t, "the servers and scopes", fmt.Sprint(found.AuthorizationServers, found.ScopesSupported), "["+r.URL+"] [wordpress]")
	}
	server, err := oauthex.GetAuthServerMeta(t.Context(), r.URL+"/.well-known/oauth-authorization-server", r.URL, nil)
	testkit.Must(t, err)
	testkit.Equal(t, "the metadata", fmt.Sprint(server.CodeChallengeMethodsSupported, server.AuthorizationResponseIssParameterSupported, server.ClientIDMetadataDocumentSupported), "[S256] true true")
	testkit.Equal(t, "OpenID's document", stranger.Do(t, "GET", "/.well-known/openid-configuration", "").Status, 404)
	tools := r.Agent(t, "writer").Allowed(t, "POST", "/mcp", listTools)
	for i := range tools.Column("result.tools", "name") {
		tool := fmt.Sprintf("result.tools.%d.", i)
		tools.WantFields(t, map[string]string{tool + "securitySchemes.0.type": "oauth2", tool + "_meta.securitySchemes.0.scopes.0": "wordpress"})
		if tools.Get(tool+"annotations.destructiveHint") == nil || tools.Get(tool+"annotations.openWorldHint") == nil {
			t.Errorf("%s lacks a hint", tools.Text(tool+"name"))
		}
	}

	r.Reconfigure(t, gatewaytest.Config{Site: "sign_in: true", Agents: agents, Top: `public_url: https://example.test/gw
issuers: {corp: {issuer: "https://127.0.0.1:1", audience: gateway, agents: [{agent: plain, claims: {sub: x}}]}}`})
	for _, path := range []string{"oauth-authorization-server", "oauth-authorization-server/gw", "openid-configuration", "openid-configuration/gw"} {
		stranger.Allowed(t, "GET", "/.well-known/"+path, "").WantFields(t, map[string]string{
			"issuer": "https://example.test/gw", "token_endpoint": "https://example.test/gw/oauth/token",
		})
	}
	for _, path := range []string{"/mcp", "/gw/mcp"} {
		stranger.Allowed(t, "GET", "/.well-known/oauth-protected-resource"+path, "").WantFields(t, map[string]string{
			"resource": "https://example.test/gw/mcp", "authorization_servers.0": "https://example.test/gw", "authorization_servers.1": "https://127.0.0.1:1",
		})
	}

	r.Reconfigure(t, off)
	wantOff()
}

func TestBrowsersMayCallFromAnywhereButMCPOnlyFromTheList(t *testing.T) {
	const listed, foreign = "http://localhost:6274", "https://elsewhere.test"
	c := settings
	c.Top = `mcp_origins: ["http://LocalHost:6274/"]`
	r := &rig{Gateway: gatewaytest.Start(t, wptest.Open(t).Lighten(t), c)}
	ask := func(a *gatewaytest.Agent, method, path, origin string) (gatewaytest.Reply, string) {
		reply := a.Do(t, method, path, listTools, "Origin", origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "mcp-protocol-version")
		return reply, fmt.Sprint(reply.Status, " ", reply.Header.Get("Access-Control-Allow-Origin"), " ", reply.Header.Get("Access-Control-Allow-Headers"))
	}
	for _, c := range []struct{ method, path, origin, want string }{
		{"OPTIONS", "/.well-known/oauth-protected-resource/mcp", foreign, "204 * mcp-protocol-version"},
		{"OPTIONS", "/.well-known/oauth-authorization-server", foreign, "204 * mcp-protocol-version"},
		{"OPTIONS", "/oauth/register", foreign, "204 * mcp-protocol-version"},
		{"OPTIONS", "/oauth/token", foreign, "204 * mcp-protocol-version"},
		{"OPTIONS", "/oauth/revoke", foreign, "204 * mcp-protocol-version"},
		{"GET", "/.well-known/oauth-protected-resource", foreign, "200 * "},
		{"POST", "/oauth/token", foreign, "400 * "},
		{"OPTIONS", "/oauth/authorize", foreign, "405  "},
		{"OPTIONS", "/mcp", listed, "204 " + listed + " mcp-protocol-version"},
		{"OPTIONS", "/mcp", foreign, "401  "},
		{"OPTIONS", "/wp-json/wp/v2/posts", listed, "401  "},
	} {
		_, got := ask(r.as(""), c.method, c.path, c.origin)
		testkit.Equal(t, c.method+" "+c.path+" from "+c.origin, got, c.want)
	}
	if reply, _ := ask(r.as(""), "POST", "/mcp", listed); !strings.Contains(reply.Header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate") {
		t.Errorf("the challenge is not exposed: %v", reply.Header)
	}
	bad := filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(bad, []byte("sites: {blog: {url: 'https://example.test'}}\nmcp_origins:\n- '*'\n- https://*.example.test\n- https://example.test/page"), 0o600))
	_, err := config.Load(bad)
	testkit.Equal(t, "origins that are refused", strings.Count(fmt.Sprint(err), "not an origin"), 3)

	_, got := ask(r.Agent(t, "plain"), "POST", "/mcp", listed)
	testkit.Equal(t, "a call from the list", got, "200 "+listed+" ")
	_, got = ask(r.Agent(t, "plain"), "POST", "/mcp", foreign)
	testkit.Equal(t, "a call from elsewhere", got, "403  ")
}

func TestTheProtocol(t *testing.T) {
	r := start(t, settings)

	t.Run("an error goes only to a redirect that the client has declared", func(t *testing.T) {
		for _, pairs := range [][]string{
			{"client_id", "unknown"}, {"client_id", ""}, {"redirect_uri", "https://elsewhere.test/callback"},
			{"redirect_uri", "https://elsewhere.test/", "response_type", "token"},
		} {
			reply := r.authorize(t, pairs...)
			testkit.Equal(t, fmt.Sprint(pairs), fmt.Sprint(reply.Status, reply.Header["Location"]), "400 []")
		}
		for code, all := range map[string][][]string{
			"unsupported_response_type": {{"response_type", "token"}},
			"invalid_request":           {{"code_challenge", ""}, {"code_challenge_method", "plain"}, {"code_challenge_method", ""}, {"state", strings.Repeat("s", 5000)}},
			"invalid_target": {
				{"resource", "https://elsewhere.test/mcp"}, {"resource", r.URL + "/mcp#x"}, {"resource", r.URL + "/other"}, {"resource", "/mcp"},
				{"resource", strings.Replace(r.URL, "http", "https", 1)},
			},
		} {
			for _, pairs := range all {
				reply := r.authorize(t, pairs...)
				to, _, _ := strings.Cut(reply.Header.Get("Location"), "?")
				answer := queryOf(t, reply.Header.Get("Location"))
				testkit.Equal(t, fmt.Sprintf("%.80s", pairs), []any{reply.Status, to, answer.Get("error"), answer.Get("iss"), answer.Has("state")}, []any{303, callback, code, r.URL, true})
			}
		}
	})

	t.Run("a faulty request leads to no other site", func(t *testing.T) {
		const elsewhere = "https://elsewhere.test/callback"
		client := r.as("").Do(t, "POST", "/oauth/register", `{"redirect_uris":["`+elsewhere+`"],"token_endpoint_auth_method":"none"}`).Text("client_id")
		r.ask(t, "client_id", client, "redirect_uri", elsewhere)
		for _, fault := range [][]string{{"response_type", "token"}, {"code_challenge", ""}, {"resource", "/mcp"}, {"state", strings.Repeat("s", 5000)}} {
			reply := r.authorize(t, append(fault, "client_id", client, "redirect_uri", elsewhere)...)
			if reply.Status != http.StatusBadRequest || reply.Header.Get("Location") != "" || !strings.Contains(string(reply.Body), fault[0]) {
				t.Errorf("with a faulty %s: %v", fault[0], reply)
			}
		}
	})

	t.Run("consent is a person's, within their rights", func(t *testing.T) {
		request := r.ask(t)
		r.SignIn(t, "contributor")
		for _, c := range []struct {
			by    operator.Actor
			agent string
		}{{r.person("contributor"), "writer"}, {r.editor, "plain"}, {operator.Named("root"), "writer"}} {
			if _, err := r.Operator().Connect(t.Context(), c.by, request, c.agent, true); !errors.Is(err, operator.ErrNotAllowed) {
				t.Errorf("%s connecting %s: %v", c.by.Name, c.agent, err)
			}
		}
		old, err := r.Operator().ShowAuthorization(request)
		testkit.Must(t, err)
		old.ExpiresAt = time.Now()
		expired, _ := r.Operator().SealAuthorization(*old)
		for _, bad := range []string{expired, request[:len(request)-4], r.client} {
			if _, err := r.Operator().Connect(t.Context(), r.editor, bad, "writer", true); !errors.Is(err, operator.ErrAuthorizationSpent) {
				t.Errorf("a request that is not good: %v", err)
			}
		}
		denied, err := r.Operator().Connect(t.Context(), r.editor, request, "", false)
		testkit.Must(t, err)
		answer := queryOf(t, denied)
		testkit.Equal(t, "the denial", []string{answer.Get("error"), answer.Get("iss"), answer.Get("state"), answer.Get("code")}, []string{"access_denied", r.URL, "a state", ""})
		tokens, _ := r.State.Tokens.List(t.Context())
		testkit.Equal(t, "tokens", len(tokens), 0)
	})

	t.Run("a state of 4 KiB comes through a sign-in, and does not travel to WordPress", func(t *testing.T) {
		b, state := gatewaytest.NewBrowser(r.URL), strings.Repeat("s", 4<<10)
		request := r.ask(t, "state", state)
		asked := b.Get(t, "/console/connect?request="+request)
		for _, cookie := range asked.Header["Set-Cookie"] {
			testkit.Equal(t, "a browser keeps the cookie", len(cookie) < 4096, true)
		}
		allow := []string{"request", request, "agent", "writer", "decision", "allow"}
		byAgent := r.Agent(t, "plain").Do(t, "POST", "/console/connect", with(url.Values{}, allow...), "Content-Type", "application/x-www-form-urlencoded")
		testkit.Equal(t, "an agent's consent", strings.Contains(string(byAgent.Body), "Sign in first"), true)
		testkit.Equal(t, "a short way to WordPress", len(b.Get(t, "/console/login").Header.Get("Location")) < 1200, true)
		testkit.Equal(t, "the page after it", gatewaytest.HiddenFields(b.SignIn(t, r.Site, "editor", "/console/login")).Get("request"), request)
		testkit.Equal(t, "the state", queryOf(t, b.Post(t, "/console/connect", allow...).Header.Get("Location")).Get("state"), state)
	})

	t.Run("a code is bound to all that it was asked with, and works once", func(t *testing.T) {
		code := r.code(t, "resource", r.URL+"/mcp")
		other := r.register(t, `"token_endpoint_auth_method":"none"`).Text("client_id")
		wantError(t, r.redeem(t, code, "code_verifier", verifier+"x"), 400, "invalid_grant", "does not fit")
		wantError(t, r.redeem(t, code, "code_verifier", ""), 400, "invalid_grant", "code_verifier")
		wantError(t, r.redeem(t, code, "redirect_uri", "http://127.0.0.1:7778/callback"), 400, "invalid_grant", "redirect_uri")
		wantError(t, r.redeem(t, code, "client_id", other), 400, "invalid_grant", "another client")
		wantError(t, r.redeem(t, code, "client_id", "unknown"), 401, "invalid_client", "not registered")
		wantError(t, r.redeem(t, code, "resource", r.URL), 400, "invalid_target", "/mcp")
		wantError(t, r.redeem(t, code, "resource", "https://elsewhere.test/mcp"), 400, "invalid_target", "")
		wantError(t, r.redeem(t, code, "grant_type", "password"), 400, "unsupported_grant_type", "")
		wantError(t, r.refresh(t, connection{refresh: code}), 400, "invalid_grant", "grant_type")
		forged := *r.State.Grants.Read(code)
		forged.Nonce = "a guess"
		signed, _ := r.State.Grants.Sign(forged)
		wantError(t, r.redeem(t, signed), 400, "invalid_grant", "not a code")
		testkit.Equal(t, "a code as a token", r.works(t, connection{access: code}), false)

		reply := r.redeem(t, code)
		reply.WantFields(t, map[string]string{"token_type": "Bearer", "expires_in": "1800", "scope": "wordpress offline_access"})
		testkit.Equal(t, "caching", reply.Header.Get("Cache-Control"), "private, no-store")
		c := r.got(t, reply)
		testkit.Equal(t, "a refresh token as a token", r.works(t, connection{access: c.refresh}), false)
		wantError(t, r.redeem(t, code, "code_verifier", verifier+"x"), 400, "invalid_grant", "does not fit")
		testkit.Equal(t, "works after a replay without the verifier", r.works(t, c), true)
		wantError(t, r.redeem(t, code), 400, "invalid_grant", "used again")
		r.wantEnded(t, c, "used again")

		late := r.code(t)
		r.age(t, r.State.Grants.Read(late).Connection, grant.CodeLife)
		wantError(t, r.redeem(t, late), 400, "invalid_grant", "expired")
	})

	t.Run("a token works only at its resource", func(t *testing.T) {
		const adapter, posts = "/wp-json/mcp/mcp-adapter-default-server", "/wp-json/wp/v2/posts"
		reach := func(c connection) (reached []string) {
			for _, path := range []string{"/mcp/", adapter, posts, "/?rest_route=/wp/v2/posts", "/_gateway/v1/whoami", "/_gateway/v1/approvals/none"} {
				if r.as(c.access).Do(t, "GET", path, "").Status != http.StatusUnauthorized {
					reached = append(reached, path)
				}
			}
			return reached
		}
		whole := r.connect(t, "resource", "")
		testkit.Equal(t, "with no resource", len(reach(whole)), 6)
		testkit.Equal(t, "for the origin", len(reach(r.connect(t, "resource", r.URL+"/"))), 6)
		mcp := r.connect(t, "resource", strings.ToUpper(r.URL)+"/mcp/")
		for _, c := range []connection{mcp, r.got(t, r.refresh(t, mcp)), r.got(t, r.refresh(t, whole, "resource", r.URL+"/mcp"))} {
			testkit.Equal(t, "for /mcp", reach(c), []string{"/mcp/", "/_gateway/v1/approvals/none"})
		}
		r.as(mcp.access).Refused(t, enforce.PrincipalUnavailable, "POST", posts, `{"title":"x"}`)
		bound := r.connect(t, "resource", r.URL+adapter)
		testkit.Equal(t, "for the adapter", reach(bound), []string{adapter, "/_gateway/v1/approvals/none"})
		before := r.Site.Fingerprint(t)
		r.as(bound.access).Do(t, "POST", adapter+"?rest_route=/wp/v2/posts", `{"title":"x"}`).WantFields(t, map[string]string{"error.data.code": "gateway_ambiguous_request"})
		testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
	})

	t.Run("a client's secret is checked, and no secret reaches the site or the log", func(t *testing.T) {
		registered := r.register(t, `"token_endpoint_auth_method":"client_secret_post"`)
		private, secret := r.on(r.Gateway), registered.Text("client_secret")
		private.client = registered.Text("client_id")
		code := private.code(t)
		wantError(t, private.redeem(t, code), 401, "invalid_client", "must use")
		wantError(t, private.redeem(t, code, "client_secret", secret+"x"), 401, "invalid_client", "wrong")
		c := r.got(t, private.redeem(t, code, "client_secret", secret))
		wantError(t, private.post(t, "/oauth/revoke", "token", c.refresh), 401, "invalid_client", "must use")
		for _, text := range []string{code, c.refresh, c.access} {
			reply := r.as(c.access).Refused(t, enforce.InvalidInput, "POST", "/wp-json/wp/v2/posts", `{"title":"see `+text+`"}`)
			if logged := string(rawjson.Encode(r.Records(t, reply))); strings.Contains(logged, text[len(text)-20:]) {
				t.Errorf("the log has a secret: %s", logged)
			}
		}
		// Anyone can register, so a client's secret in a stranger's text must not stop an agent.
		saved := r.as(c.access).Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"see `+secret+`"}`)
		testkit.Equal(t, "the title", saved.Text("title.raw"), "see "+secret)
		testkit.Equal(t, "the log has it", strings.Contains(string(rawjson.Encode(r.Records(t, saved))), secret[len(secret)-20:]), false)
	})

	t.Run("a client's assertion works once", func(t *testing.T) {
		public, private, err := ed25519.GenerateKey(nil)
		testkit.Must(t, err)
		keyed := r.on(r.Gateway)
		keyed.client = r.register(t, `"token_endpoint_auth_method":"private_key_jwt",
			"jwks":{"keys":[{"kty":"OKP","crv":"Ed25519","x":"`+base64.RawURLEncoding.EncodeToString(public)+`"}]}`).Text("client_id")
		signed, err := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{
			"iss": keyed.client, "sub": keyed.client, "aud": r.URL + "/oauth/token", "jti": "1", "exp": time.Now().Add(time.Minute).Unix(),
		}).SignedString(private)
		testkit.Must(t, err)
		proof := []string{"client_id", "", "client_assertion", signed, "client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}
		c := r.got(t, keyed.redeem(t, keyed.code(t), proof...))
		wantError(t, keyed.refresh(t, c, proof...), 401, "invalid_client", "used before")
	})

	t.Run("strangers store nothing, and their flood stops no refresh", func(t *testing.T) {
		c, stranger := r.connect(t), r.as("")
		wantError(t, r.register(t, `"x":"`+strings.Repeat("x", 16<<10)+`"`), 413, "invalid_request", "16 KiB")
		wantError(t, r.post(t, "/oauth/token", "x", strings.Repeat("x", 32<<10)), 413, "invalid_request", "32 KiB")
		wantError(t, stranger.Do(t, "POST", "/oauth/token", "code=a&code=b", "Content-Type", "application/x-www-form-urlencoded"), 400, "invalid_request", "more than once")
		long := `"` + callback + strings.Repeat("x", 900)
		wantError(t, stranger.Do(t, "POST", "/oauth/register", `{"redirect_uris":[`+long+`1",`+long+`2",`+long+`3",`+long+`4"]}`), 400, "invalid_client_metadata", "send fewer")
		stored := func() string {
			tokens, _ := r.State.Tokens.List(t.Context())
			return fmt.Sprint(len(tokens), len(r.records(t, func(e audit.Record) bool { return e.TokenID == "" && e.Door != audit.REST && e.Door != audit.MCP })))
		}
		before := stored()
		for name, send := range map[string]func() gatewaytest.Reply{
			"register":  func() gatewaytest.Reply { return r.register(t, `"x":1`) },
			"authorize": func() gatewaytest.Reply { return r.authorize(t) },
			"token":     func() gatewaytest.Reply { return r.refresh(t, connection{refresh: "a guess"}) },
		} {
			for sent := 0; send().Status != http.StatusTooManyRequests; sent++ {
				if sent > 1000 {
					t.Fatalf("%s has no limit", name)
				}
			}
			if metric := `gateway_oauth_requests_total{endpoint="` + name + `",result="too_many_requests"} 1`; !strings.Contains(string(r.AdminGet(t, "/metrics").Body), metric) {
				t.Errorf("the metrics lack %s", metric)
			}
		}
		testkit.Equal(t, "rows and records", stored(), before)
		testkit.Equal(t, "works after a refresh", r.works(t, r.got(t, r.refresh(t, c))), true)
		for sent := 0; r.refresh(t, c, "grant_type", "").Status != http.StatusTooManyRequests; sent++ {
			if sent > 1000 {
				t.Fatal("a connection has no limit")
			}
		}
	})
}

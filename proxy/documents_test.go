package proxy_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// The gateway's whole internet is a server on loopback, which the test's own resolver and dialer present as example.com.
func TestAClientConnectsByItsDocument(t *testing.T) {
	const public, signing, back = "https://example.com/public.json", "https://example.com/signing.json", "https://example.com/back"
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testkit.Must(t, err)
	files := map[string]string{
		"/public.json": `{"client_id": "` + public + `", "client_name": "Public", "redirect_uris": ["` + back + `"], "token_endpoint_auth_method": "none"}`,
		"/signing.json": `{"client_id": "` + signing + `", "redirect_uris": ["` + back + `"],
			"token_endpoint_auth_method": "private_key_jwt", "jwks_uri": "https://example.com/keys.json"}`,
		"/keys.json": `{"keys": [{"kty": "RSA", "e": "AQAB", "n": "` + base64.RawURLEncoding.EncodeToString(key.N.Bytes()) + `"}]}`,
	}
	maker := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, files[r.URL.Path]) }))
	defer maker.Close()
	roots := x509.NewCertPool()
	roots.AddCert(maker.Certificate())

	config := gatewaytest.Config{Site: "sign_in: true", Agents: "writer: {user: author, role: author, connect: true}"}
	g := gatewaytest.Start(t, wptest.Open(t), config)
	doors := http.NewServeMux()
	doors.Handle("/", g.Gateway)
	doors.Handle("/oauth/", proxy.OAuthDoorOn(g.Gateway, oauthclient.Network{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("11.22.33.44")}, nil
		},
		Dial: func(context.Context, netip.AddrPort) (net.Conn, error) {
			return net.Dial("tcp", maker.Listener.Addr().String())
		},
		Roots: roots,
	}))
	front := httptest.NewServer(doors)
	defer front.Close()

	editor := gatewaytest.NewBrowser(front.URL)
	editor.SignIn(t, g.Site, "editor", "/console/login?site=blog")
	// allow reads the client's redirect, and does not open it.
	allow := func(address string) url.Values {
		page := editor.Get(t, editor.Get(t, address).Header.Get("Location"))
		if !strings.Contains(string(page.Body), "This is how <b>example.com</b> describes it") {
			t.Fatalf("the consent page is %s", page.Body)
		}
		answer := editor.Post(t, "/console/connect", "request", gatewaytest.HiddenFields(page).Get("request"), "agent", "writer", "decision", "allow")
		query, err := url.ParseQuery(strings.TrimPrefix(answer.Header.Get("Location"), back+"?"))
		testkit.Must(t, err)
		return query
	}

	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		ClientIDMetadataDocumentConfig: &auth.ClientIDMetadataDocumentConfig{URL: public}, RedirectURL: back,
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			answer := allow(args.URL)
			return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
		},
	})
	testkit.Must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: front.URL + "/mcp", OAuthHandler: handler}, nil)
	testkit.Must(t, err)
	defer session.Close()
	if listed, err := session.ListTools(t.Context(), nil); err != nil || len(listed.Tools) == 0 {
		t.Fatalf("got %+v, %v", listed, err)
	}

	verifier := rand.Text() + rand.Text()
	authorize := "/oauth/authorize?response_type=code&code_challenge_method=S256&code_challenge=" + grant.Digest(verifier) + "&client_id=" + signing
	form := url.Values{"grant_type": {"authorization_code"}, "client_id": {signing}, "code": {allow(authorize).Get("code")}, "code_verifier": {verifier}}
	exchange := func(wantError string) gatewaytest.Reply {
		t.Helper()
		reply := editor.Send(t, http.MethodPost, "/oauth/token", form)
		if (reply.Status == http.StatusOK) != (wantError == "") || !strings.Contains(string(reply.Body), wantError) {
			t.Fatalf("got %s, want the error %q", reply, wantError)
		}
		return reply
	}
	sign := func() {
		claims := jwt.MapClaims{"iss": signing, "sub": signing, "aud": front.URL + "/oauth/token", "jti": rand.Text(), "exp": time.Now().Unix() + 300}
		signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
		testkit.Must(t, err)
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", signed)
	}
	exchange("must use private_key_jwt")
	sign()
	form.Set("refresh_token", exchange("").Text("refresh_token"))
	form.Set("grant_type", "refresh_token")
	exchange("used before")
	sign()
	exchange("")

	config.Top = "oauth: {client_documents: false}"
	g.Reconfigure(t, config)
	offered := editor.Get(t, "/.well-known/oauth-authorization-server").Get("client_id_metadata_document_supported")
	if refused := editor.Get(t, authorize); offered == true || !strings.Contains(string(refused.Body), "must register") {
		t.Errorf("with documents off, they are offered: %v, and a request gets %s", offered, refused)
	}
}

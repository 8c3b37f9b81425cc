package oauthclient

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestRealClientsRegisterAndAreSentBack(t *testing.T) {
	for name, c := range map[string]struct {
		redirects string
		asks      []string
	}{
		"Claude":      {`"https://claude.ai/api/mcp/auth_callback"`, []string{"https://claude.ai/api/mcp/auth_callback", ""}},
		"Claude Code": {`"http://localhost/callback", "http://127.0.0.1/callback"`, []string{"http://localhost:51234/callback", "http://127.0.0.1:9/callback"}},
		"ChatGPT":     {`"https://chatgpt.com/connector_platform_oauth_redirect"`, []string{"https://chatgpt.com/connector_platform_oauth_redirect"}},
		"VS Code": {`"https://insiders.vscode.dev/redirect", "https://vscode.dev/redirect", "http://127.0.0.1/", "http://127.0.0.1:33418/"`,
			[]string{"https://vscode.dev/redirect", "http://127.0.0.1:33418/", "http://127.0.0.1:33418", "http://127.0.0.1:60000/"}},
		"Cursor": {`"cursor://anysphere.cursor-mcp/oauth/callback", "http://localhost:8787/callback", "https://www.cursor.com/agents/mcp/oauth/callback"`,
			[]string{"http://localhost:8787/callback", "https://www.cursor.com/agents/mcp/oauth/callback"}},
		"mcp-remote": {`"http://localhost:3334/oauth/callback"`, []string{"http://localhost:4000/oauth/callback"}},
		"n8n":        {`"https://n8n.example.com:5678/rest/oauth2-credential/callback"`, []string{"https://n8n.example.com:5678/rest/oauth2-credential/callback"}},
		"on IPv6":    {`"http://[::1]:1/cb?a=b"`, []string{"http://[::1]:2/cb?a=b"}},
	} {
		body := `{"token_endpoint_auth_method": "none", "scope": null, "logo_uri": 5, "redirect_uris": [` + c.redirects + `],
			"grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"]}`
		client, reply, err := Register([]byte(body), time.Now())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if reply.Secret != "" || len(reply.Grants) != 2 || strings.Contains(fmt.Sprint(reply.Redirects), "cursor:") {
			t.Errorf("%s was told %+v", name, reply)
		}
		for _, asked := range c.asks {
			if got, err := client.Redirect(asked); err != nil || got != cmp.Or(asked, client.Redirects[0]) {
				t.Errorf("%s asked for %q, and got %q, %v", name, asked, got, err)
			}
		}
	}
}

func TestARedirectMatchesToTheLetter(t *testing.T) {
	c := &Client{Redirects: []string{"https://app.example/cb", "http://localhost:1/cb"}}
	for _, asked := range []string{
		"", "https://app.example/cb/", "https://app.example/cb?x", "https://app.example/cb#", "https://app.example:443/cb", "https://app.example:8/cb",
		"https://APP.example/cb", "https://app.example/CB", "https://app.example/%63b", "https://app.example/cb/../cb", "http://app.example/cb",
		"https://app.example.other.example/cb", "https://app.example@other.example/cb", "https://localhost:1/cb", "http://127.0.0.1:1/cb",
		"http://localhost:1/cb/x", "http://localhost:1/cb?", "http://localhost:1@other.example/cb", "http://x@localhost:1/cb",
		`http://localhost:1\@other.example/cb`, "http://localhost.other.example:1/cb", "http://localhost:99999/cb", "http://localhost:1/cb\n", "cursor://x/cb",
	} {
		got, err := c.Redirect(asked)
		refused(t, err, InvalidRequest, "redirect_uri")
		if got != "" {
			t.Errorf("%q led to %q", asked, got)
		}
	}
}

func TestABadRegistrationIsRefusedWithItsCause(t *testing.T) {
	const good = `"redirect_uris": ["https://app.example/cb"]`
	for _, c := range []struct{ fields, code, cause string }{
		{``, InvalidRedirect, "at least one"},
		{`"redirect_uris": ["cursor://x/cb", "javascript:alert(1)", "/cb"]`, InvalidRedirect, "at least one"},
		{`"redirect_uris": ["https://app.example/cb", "http://app.example/cb"]`, InvalidRedirect, "entry 2 of redirect_uris must start with https://"},
		{`"redirect_uris": ["https://app.example/cb#x"]`, InvalidRedirect, "fragment"},
		{`"redirect_uris": ["https://claude.ai@app.example/cb"]`, InvalidRedirect, "user name"},
		{`"redirect_uris": ["https://clаude.ai/cb"]`, InvalidRedirect, "ASCII"},
		{`"redirect_uris": ["https://cl%D0%B0ude.ai/cb"]`, InvalidRedirect, "valid host"},
		{`"redirect_uris": ["https://*.example/cb"]`, InvalidRedirect, "valid host"},
		{`"redirect_uris": ["https://a;b.example/cb"]`, InvalidRedirect, "valid host"},
		{`"redirect_uris": ["https://0x7f.1/cb"]`, InvalidRedirect, "valid host"},
		{`"redirect_uris": ["https:app.example"]`, InvalidRedirect, "valid host"},
		{`"redirect_uris": ["https://app.example/` + strings.Repeat("a", 1024) + `"]`, InvalidRedirect, "1024 bytes"},
		{`"redirect_uris": [` + strings.Repeat(`"https://app.example/",`, 20) + `"x"]`, InvalidRedirect, "more than 20"},
		{`"redirect_uris": "https://app.example/cb"`, InvalidMetadata, "redirect_uris has the wrong type"},
		{good + `,` + good, InvalidMetadata, "not a JSON object"},
		{good + `, "x": "` + strings.Repeat("a", MaxMetadataBytes) + `"`, InvalidMetadata, "16 KiB"},
		{good + `, "grant_types": ["client_credentials"]`, InvalidMetadata, "authorization_code"},
		{good + `, "response_types": ["token"]`, InvalidMetadata, "response_types"},
		{good + `, "token_endpoint_auth_method": "tls_client_auth"`, InvalidMetadata, "must be one of"},
		{good + `, "token_endpoint_auth_method": "private_key_jwt"`, InvalidMetadata, "either jwks or jwks_uri"},
		{good + `, "token_endpoint_auth_method": "private_key_jwt", "jwks_uri": "http://localhost/keys"`, InvalidMetadata, "jwks_uri must start with https://"},
		{good + `, "token_endpoint_auth_method": "private_key_jwt", "jwks": {"keys": [{"kty": "oct", "k": "YQ"}]}`, InvalidMetadata, "no public key"},
	} {
		_, _, err := Register([]byte("{"+c.fields+"}"), time.Now())
		refused(t, err, c.code, c.cause)
	}
}

func TestANameIsOneShortVisibleLine(t *testing.T) {
	c, _ := newRig(t).register(t, `{"redirect_uris": ["https://a.example/"], "client_name": " Caf\u00e9\n\u202e\u0000Bot `+strings.Repeat("x", 500)+`"}`)
	if !strings.HasPrefix(c.Name, "Café Bot xx") || utf8.RuneCountInString(c.Name) > maxNameLength+1 {
		t.Errorf("the name is %q", c.Name)
	}
}

func FuzzARegisteredClientIsSentOnlyWhereItSaid(f *testing.F) {
	f.Add(`{"redirect_uris": ["http://localhost:1/cb", "cursor://x"]}`, "http://localhost:2/cb")
	f.Add(`{"redirect_uris": ["http://[::1]/?a", "https://app.example"]}`, "http://[::1]:80/?a")
	f.Fuzz(func(t *testing.T, body, asked string) {
		c, _, err := Register([]byte(body), time.Time{})
		if err != nil {
			return
		}
		got, err := c.Redirect(asked)
		if err != nil {
			return
		}
		u, _ := url.Parse(got)
		sameButForPort := func(own string) bool {
			o, _ := url.Parse(own)
			return o.Scheme == u.Scheme && o.Hostname() == u.Hostname() && o.RequestURI() == u.RequestURI()
		}
		safe := u.Scheme == "https" && slices.Contains(c.Redirects, got) || IsLoopback(got) && slices.ContainsFunc(c.Redirects, sameButForPort)
		if !safe {
			t.Errorf("%q is sent to %q", c.Redirects, got)
		}
	})
}

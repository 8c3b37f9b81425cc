package clients

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"wp-agent-gateway/test/testkit"
)

func TestTheSDKsNeedOnlyTheGatewaysAddress(t *testing.T) {
	p := newPerson(t, "")
	connectGo(t, p)
	connectTypeScript(t, p)

	p.Open(p.url + "/console/")
	p.Click(`nav a[href$="/connections"]`)
	p.Shows("main li", "Go SDK")
	p.Shows("main li", "TypeScript SDK")
	p.Fits("connections")
	p.Click("main li button")
	if left := p.Text("main li"); strings.Contains(left, "TypeScript SDK") || !strings.Contains(left, "Go SDK") {
		t.Errorf("after ending the newest, the connections are %q", left)
	}
}

// connectGo returns the last access token. The client is sent back through a second hop, to another origin, as hosted assistants are.
func connectGo(t *testing.T, p *person) (accessToken string) {
	answers := make(chan url.Values, 1)
	end := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/done" {
			answers <- r.URL.Query()
		}
		fmt.Fprint(w, "Connected.")
	}))
	defer end.Close()
	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, end.URL+"/done?"+r.URL.RawQuery, http.StatusFound)
	}))
	defer callback.Close()

	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		Client: p.client, RequestRefreshToken: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Go SDK", RedirectURIs: []string{callback.URL + "/callback"}, TokenEndpointAuthMethod: "none",
		}},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			p.addresses <- args.URL
			select {
			case answer := <-answers:
				return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
	})
	testkit.Must(t, err)

	var saw [2]listing
	p.attend(t, "writer", 1, func() error {
		for i := range saw {
			transport := &mcp.StreamableClientTransport{Endpoint: p.url + "/mcp", HTTPClient: p.client, OAuthHandler: handler}
			if saw[i].Tools, err = listTools(t.Context(), transport); err != nil {
				return err
			}
			source, _ := handler.TokenSource(t.Context())
			held, err := source.Token()
			if err != nil {
				return err
			}
			// The source keeps this very token, and refreshes it once it has expired.
			saw[i].RefreshToken, accessToken = held.RefreshToken, held.AccessToken
			held.Expiry = time.Now().Add(-time.Hour)
		}
		return nil
	})
	checkRefresh(t, saw)
	return accessToken
}

func listTools(ctx context.Context, transport mcp.Transport) (names []string, err error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		names = append(names, tool.Name)
	}
	return names, nil
}

func connectTypeScript(t *testing.T, p *person) {
	var output []byte
	p.attend(t, "drafter", 1, func() (err error) {
		command, said := p.command(t, "node", filepath.Join("testdata", "oauth.js"))
		output, err = command.Output()
		return said.explain(err)
	})
	checkRefresh(t, decode[[2]listing](t, output))
}

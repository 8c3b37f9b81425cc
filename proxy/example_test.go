package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/wptest"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/proxy"
)

// housePolicy keeps autonomous agents off pages, and everyone away from core's own abilities.
type housePolicy struct{}

func (housePolicy) Permit(p principal.Principal, proposal enforce.Proposal) error {
	if p.Autonomous() && proposal.Requirement.Write && strings.HasPrefix(proposal.Call.Route, "/wp/v2/pages") {
		return errors.New("only people change pages here")
	}
	return nil
}

func (housePolicy) Offer(_ principal.Principal, tool ceilingmap.Tool) bool {
	return !strings.HasPrefix(tool.Name, "core/")
}

// A program embeds the gateway, and narrows it with a policy of its own.
func Example() {
	// The agent is granted edit_pages, and its token comes from "gateway token issue".
	configPath, token, remove := exampleInstallation()
	defer remove()

	cfg, err := config.Load(configPath)
	orPanic(err)
	gateway, err := proxy.New(context.Background(), cfg, proxy.Options{Policy: housePolicy{}})
	orPanic(err)
	defer gateway.Close()

	// A Gateway is an http.Handler. Its Serve method opens the configured listeners instead.
	for _, method := range []string{"GET", "POST"} {
		request, reply := httptest.NewRequest(method, "/wp-json/wp/v2/pages", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		gateway.ServeHTTP(reply, request)
		fmt.Println(method, reply.Code, strings.Contains(reply.Body.String(), "only people change pages here"))
	}
	// Output:
	// GET 200 false
	// POST 403 true
}

// exampleInstallation starts WordPress, and does what an operator would.
func exampleInstallation() (configPath, token string, remove func()) {
	ctx := context.Background()
	site, err := wptest.Start(ctx, wptest.Latest)
	orPanic(err)
	dir, err := os.MkdirTemp("", "example-")
	orPanic(err)
	configPath = filepath.Join(dir, "gateway.yaml")
	orPanic(os.WriteFile(configPath, fmt.Appendf(nil, `
tls: {disabled: true}
sites: {blog: {url: %q, users: {editor: {password: %q}}}}
agents: {writer: {user: editor, grant: [edit_pages]}}`, site.URL, site.Users["editor"].Password), 0o600))
	stored, err := state.Open(ctx, config.State{Dir: filepath.Join(dir, "state")})
	orPanic(err)
	token, _, err = stored.Tokens.Issue(ctx, authn.Request{Agent: "writer", TTL: time.Hour})
	orPanic(errors.Join(err, stored.Close()))
	return configPath, token, func() { orPanic(errors.Join(site.Stop(), os.RemoveAll(dir))) }
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}

package proxy_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/wptest"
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

// A program embeds the gateway, narrows it with a policy of its own, and reads what it decided.
func Example() {
	ctx := context.Background()
	configPath, remove := exampleInstallation() // whose agent "writer" is granted edit_pages
	defer remove()

	cfg, err := config.Load(configPath)
	orPanic(err)
	gateway, err := proxy.New(ctx, cfg, proxy.Options{Policy: housePolicy{}})
	orPanic(err)
	defer gateway.Close()
	signed, token, err := gateway.IssueToken(ctx, "example", authn.Request{Agent: "writer", TTL: time.Hour})
	orPanic(err)

	// A Gateway is an http.Handler. Its Serve method opens the configured listeners instead.
	call := func(method string) {
		request, reply := httptest.NewRequest(method, "/wp-json/wp/v2/pages", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+signed)
		gateway.ServeHTTP(reply, request)
		fmt.Println(method, reply.Code, strings.Contains(reply.Body.String(), "only people change pages here"))
	}
	call("GET")
	call("POST")
	orPanic(gateway.RevokeToken(ctx, "example", token.ID))
	call("GET")

	for entry, err := range audit.List(ctx, cfg.State.AuditDir(), audit.Filter{Agent: "writer"}) {
		orPanic(err)
		fmt.Println(entry.Door, cmp.Or(entry.Action, entry.Method), cmp.Or(entry.Reason, string(entry.Decision)))
	}
	summary, err := gateway.VerifyAudit(ctx)
	fmt.Println(summary.Chains, "chain, faults:", err)
	// Output:
	// GET 200 false
	// POST 403 true
	// GET 401 false
	// operator token.issue allow
	// rest GET allow
	// rest POST policy_denied
	// operator token.revoke allow
	// 1 chain, faults: <nil>
}

// exampleInstallation starts WordPress, and writes a configuration for it.
func exampleInstallation() (configPath string, remove func()) {
	site, err := wptest.Start(context.Background(), wptest.Latest)
	orPanic(err)
	dir, err := os.MkdirTemp("", "example-")
	orPanic(err)
	configPath = filepath.Join(dir, "gateway.yaml")
	orPanic(os.WriteFile(configPath, fmt.Appendf(nil, `
tls: {disabled: true}
sites: {blog: {url: %q, users: {editor: {password: %q}}}}
agents: {writer: {user: editor, grant: [edit_pages]}}`, site.URL, site.Users["editor"].Password), 0o600))
	return configPath, func() { orPanic(errors.Join(site.Stop(), os.RemoveAll(dir))) }
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}

package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/wp/site"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// openIssuers fetches no keys: a command that only accepts or undoes never needs them.
func (g *Gateway) openIssuers(ctx context.Context, cfg *config.Config) (err error) {
	if err := g.noteOutsideAgents(ctx, cfg, nil); err != nil {
		return err
	}
	if g.verifier, err = issuer.New(issuer.Options{Own: g.state.Tokens, Log: g.options.Logger, OnFetch: g.metrics.KeyFetch}); err != nil {
		return err
	}
	g.verifier.Configure(cfg.Issuers)
	return nil
}

// noteOutsideAgents comes before an issuer is trusted, so that its tokens can be revoked by agent from the first.
// It leaves out the agents of the issuers in force, so that a reload that adds none works while the store does not.
func (g *Gateway) noteOutsideAgents(ctx context.Context, cfg *config.Config, inForce map[string]*config.Issuer) error {
	noted := issuer.Agents(inForce)
	added := slices.DeleteFunc(issuer.Agents(cfg.Issuers), func(agent string) bool { return slices.Contains(noted, agent) })
	return g.state.Store.AddOutsideAgents(ctx, added)
}

// heldOutsideToken judges the claims that a call was held under by today's rules and revocations.
// Expiry does not count, since such a token lasts minutes and a person may take hours.
func (g *Gateway) heldOutsideToken(ctx context.Context, a *approval.Approval) (*authn.Token, error) {
	held, heldErr := g.controls.Approvals.Held(ctx, a.ID)
	revoked, err := g.state.Tokens.OutsideRevocations(ctx)
	if errors.Join(heldErr, err) != nil {
		return nil, authn.ErrUnavailable
	}
	token, err := g.verifier.Reconsider(a.TokenID, held.Claims)
	switch {
	case err != nil:
		return nil, err
	case token.Agent != a.Agent:
		return nil, issuer.Refusal("the token now maps to another agent")
	case revoked.Covers(token):
		return nil, issuer.ErrRevoked
	}
	return token, nil
}

// challenge is the WWW-Authenticate header of a 401.
func (x *exchange) challenge() string {
	if len(x.setup.config.Issuers) == 0 {
		return "Bearer"
	}
	address := x.base + metadataPath
	if x.door == audit.MCP {
		address += mcp.Path
	}
	challenge := fmt.Sprintf("Bearer resource_metadata=%q", address)
	if x.bearer != "" {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

// resourceMetadata is RFC 9728's document for the resource at path, or nil if no issuer is configured.
func (x *exchange) resourceMetadata(path string) *site.Reply {
	if len(x.setup.config.Issuers) == 0 {
		return nil
	}
	var servers []string
	for _, settings := range x.setup.config.Issuers {
		// With jwks_url, an issuer may be a mere name, where no client can sign in.
		if !settings.Unlisted && issuer.IsSecure(settings.Issuer) {
			servers = append(servers, settings.Issuer)
		}
	}
	slices.Sort(servers)
	return &site.Reply{Status: http.StatusOK, JSON: true, Body: encode(struct {
		Resource      string   `json:"resource"`
		Servers       []string `json:"authorization_servers,omitempty"`
		BearerMethods []string `json:"bearer_methods_supported"`
	}{x.base + path, servers, []string{"header"}})}
}

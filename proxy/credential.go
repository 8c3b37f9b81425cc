package proxy

import (
	"context"
	"net/http"
	"strings"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/wp/site"
)

// verify checks the token that came with a request.
func (g *Gateway) verify(ctx context.Context, x *exchange) (*authn.Token, error) {
	if x.bearer == "" {
		return nil, refuse(enforce.PrincipalUnavailable, "Send the agent's token as Authorization: Bearer, or as the password of Basic authentication.")
	}
	return g.verifier.Verify(ctx, x.bearer)
}

// discovery answers what clients ask before they have a token, and is nil for any other path.
func (x *exchange) discovery(r *http.Request) *site.Reply {
	switch path := r.URL.Path; {
	case path == metadataPath, path == metadataPath+mcp.Path:
		return x.resourceMetadata(strings.TrimPrefix(path, metadataPath))
	case path == "/" && r.URL.RawQuery == "":
		return &site.Reply{Status: http.StatusOK, Header: http.Header{"Link": {"<" + x.base + `/wp-json/>; rel="https://api.w.org/"`}}}
	}
	return nil
}

// heldToken checks the token that a call was held under. It asks the store, which no mirror lags behind.
func (g *Gateway) heldToken(ctx context.Context, a *approval.Approval) (*authn.Token, error) {
	if issuer.IsID(a.TokenID) {
		return g.heldOutsideToken(ctx, a)
	}
	return g.state.Tokens.Recheck(ctx, a.TokenID)
}

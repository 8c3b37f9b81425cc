package rest

import (
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// frontPage tells a client where the API is, and is nil for any other path.
func frontPage(a *door.Arrival) *site.Reply {
	if a.HTTP.URL.Path != "/" || a.HTTP.URL.RawQuery != "" {
		return nil
	}
	return &site.Reply{Status: http.StatusOK, Header: http.Header{"Link": {"<" + a.Request.Base + `/wp-json/>; rel="https://api.w.org/"`}}}
}

// resourceMetadata is RFC 9728's document for a resource. It is nil for any other request, and where only an operator issues tokens.
func resourceMetadata(a *door.Arrival) *site.Reply {
	cfg := a.Config
	path, ok := door.WellKnown(cfg, a.HTTP, door.MetadataPath)
	if !ok || len(cfg.Issuers) == 0 && !cfg.Connects() || path != "" && door.ResourceAt(cfg, path) == "" ||
		!slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, a.HTTP.Method) {
		return nil
	}
	if preflight := a.AllowOrigin(door.AnyOrigin, http.MethodGet); preflight != nil {
		return preflight
	}
	var servers, scopes []string
	for _, settings := range cfg.Issuers {
		// With jwks_url, an issuer may be a mere name, where no client can sign in.
		if !settings.Unlisted && issuer.IsSecure(settings.Issuer) {
			servers = append(servers, settings.Issuer)
		}
	}
	slices.Sort(servers)
	if cfg.Connects() {
		// Clients try only the first.
		servers, scopes = slices.Insert(servers, 0, a.Request.Base), []string{grant.Scope}
	}
	return &site.Reply{Status: http.StatusOK, JSON: true, Body: rawjson.Encode(oauthex.ProtectedResourceMetadata{
		Resource: a.Request.Base + path, AuthorizationServers: servers, ScopesSupported: scopes, BearerMethodsSupported: []string{"header"},
	})}
}

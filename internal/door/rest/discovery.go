package rest

import (
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// discovery answers what clients ask before they have a token, and is nil for any other path.
func discovery(a *door.Arrival) *site.Reply {
	switch path := a.HTTP.URL.Path; {
	case path == door.MetadataPath, path == door.MetadataPath+mcp.Path:
		return resourceMetadata(a.Config.Issuers, a.Request.Base+strings.TrimPrefix(path, door.MetadataPath))
	case path == "/" && a.HTTP.URL.RawQuery == "":
		return &site.Reply{Status: http.StatusOK, Header: http.Header{"Link": {"<" + a.Request.Base + `/wp-json/>; rel="https://api.w.org/"`}}}
	}
	return nil
}

// resourceMetadata is RFC 9728's document for a resource, or nil if no issuer is configured.
func resourceMetadata(issuers map[string]*config.Issuer, resource string) *site.Reply {
	if len(issuers) == 0 {
		return nil
	}
	var servers []string
	for _, settings := range issuers {
		// With jwks_url, an issuer may be a mere name, where no client can sign in.
		if !settings.Unlisted && issuer.IsSecure(settings.Issuer) {
			servers = append(servers, settings.Issuer)
		}
	}
	slices.Sort(servers)
	return &site.Reply{Status: http.StatusOK, JSON: true, Body: rawjson.Encode(struct {
		Resource      string   `json:"resource"`
		Servers       []string `json:"authorization_servers,omitempty"`
		BearerMethods []string `json:"bearer_methods_supported"`
	}{resource, servers, []string{"header"}})}
}

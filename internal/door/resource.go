package door

import (
	"net/http"
	"net/url"
	"strings"

	"wp-agent-gateway/config"
)

// MCPPath is where the gateway's own MCP server is.
const MCPPath = "/mcp"

// ResourceAt returns the resource that a path is: one of the MCP servers, or "" for the gateway as a whole.
// An access token for a server works nowhere else.
func ResourceAt(cfg *config.Config, path string) string {
	path = strings.TrimSuffix(path, "/")
	if path == MCPPath {
		return path
	}
	if route, ok := strings.CutPrefix(path, "/wp-json/"); ok && cfg.Connects() {
		for _, site := range cfg.Sites {
			if server := config.MCPServerAt(site, route); server != nil {
				return "/wp-json" + server.Route
			}
		}
	}
	return ""
}

// WellKnown returns what follows a well-known name in a request's path. Where the gateway's address has a path, a
// client puts that after the name, and a proxy in front may pass it on so.
func WellKnown(cfg *config.Config, r *http.Request, name string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(r.URL.Path, name); !ok {
		return "", false
	}
	rest = strings.TrimSuffix(rest, "/")
	if public, err := url.Parse(cfg.PublicURL); err == nil && strings.HasPrefix(rest+"/", public.Path+"/") {
		rest = rest[len(public.Path):]
	}
	return rest, rest == "" || rest[0] == '/'
}

package proxy

import (
	"net/http"
	"strings"

	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/door/oauth"
	"wp-agent-gateway/internal/door/rest"
)

// openDoors returns the handler that gives each request to its door. It is no ServeMux, which would redirect an unclean path.
func (g *Gateway) openDoors() http.Handler {
	mcpDoor := mcp.NewDoor(g.pipeline, g.options.Version)
	restDoor := &rest.Door{Pipeline: g.pipeline, SessionKey: g.state.FingerprintKey}
	oauthDoor := g.openOAuth(oauthclient.Network{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.TrimSuffix(r.URL.Path, "/") == mcp.Path:
			mcpDoor.ServeHTTP(w, r)
		case oauth.Serves(g.config(), r):
			oauthDoor.ServeHTTP(w, r)
		default:
			restDoor.ServeHTTP(w, r)
		}
	})
}

// ServeHTTP is the public listener.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.draining.Load() {
		w.Header().Set("Connection", "close") // The client's next call then finds another replica.
	}
	g.doors.ServeHTTP(w, r)
}

package door

import (
	"cmp"
	"net/http"

	"wp-agent-gateway/internal/wp/site"
)

// AnyOrigin lets every page read the reply. It is for what needs no token, or takes its secret in the body.
const AnyOrigin = "*"

// AllowOrigin lets a browser show the reply to a page from that origin. It never allows cookies.
// It returns the reply to a preflight, or nil for any other request.
func (a *Arrival) AllowOrigin(origin, methods string) *site.Reply {
	header := a.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	if a.HTTP.Method != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After, Mcp-Session-Id, Mcp-Protocol-Version, X-Request-Id, Idempotent-Replayed")
		return nil
	}
	header.Set("Access-Control-Allow-Methods", methods)
	// MCP names a header after each of a tool's marked arguments, so no list would do.
	header.Set("Access-Control-Allow-Headers", cmp.Or(a.HTTP.Header.Get("Access-Control-Request-Headers"), "Authorization, Content-Type"))
	header.Set("Access-Control-Max-Age", "600")
	return &site.Reply{Status: http.StatusNoContent}
}

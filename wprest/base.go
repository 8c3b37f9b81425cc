package wprest

import (
	"net/http"
	"strings"
)

// ApparentBase is the scheme and host that a request says it was sent to. Its sender
// chooses them, so they belong only in what goes back to that sender.
func ApparentBase(r *http.Request) string {
	if r.TLS == nil && !strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "https") {
		return "http://" + r.Host
	}
	return "https://" + r.Host
}

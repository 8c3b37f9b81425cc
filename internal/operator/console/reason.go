package console

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"wp-agent-gateway/internal/text"
)

// This file keeps a reason that was typed into a form whose session had ended, until the person has signed in again.
// The browser keeps it, so that a stranger's form stores nothing here.

const (
	reasonCookie  = "gateway_reason"
	reasonLife    = time.Hour
	longestReason = 1000
)

func (r *request) reason() string { return strings.TrimSpace(r.PostForm.Get("reason")) }

// keepReason remembers the form's reason, with the path that it was posted to.
func (c *console) keepReason(r *request) {
	if reason, _ := text.CutAfter(r.reason(), longestReason); reason != "" {
		c.setLongCookie(r, reasonCookie, base64.RawURLEncoding.EncodeToString([]byte(r.URL.Path+"\n"+reason)), reasonLife)
	}
}

// forgetReason is for a form with a reason's field that has got through.
func (c *console) forgetReason(r *request) {
	if r.PostForm.Has("reason") {
		c.setLongCookie(r, reasonCookie, "", 0)
	}
}

// typedReason is what to fill in on the form that posts to path: the reason that it has just sent, or else the one that was kept for it.
func (c *console) typedReason(r *request, path string) string {
	if r.Method == http.MethodPost {
		return r.PostForm.Get("reason")
	}
	kept, _ := base64.RawURLEncoding.DecodeString(c.longCookieValue(r, reasonCookie))
	if reason, found := strings.CutPrefix(string(kept), path+"\n"); found {
		return reason
	}
	return ""
}

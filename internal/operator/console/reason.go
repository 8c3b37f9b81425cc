package console

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"wp-agent-gateway/internal/text"
)

// This file keeps a reason that was typed into a form whose session had ended, until the person has signed in again.
// The browser keeps it, so that a stranger's form stores nothing here.

const (
	reasonCookie = "gateway_reason"
	reasonLife   = time.Hour
	// A browser keeps 4 KiB in a cookie, and the longest reason can take two.
	reasonParts, reasonPartSize = 2, 3000
	longestReason               = 1000
)

func (r *request) reason() string { return strings.TrimSpace(r.PostForm.Get("reason")) }

// keepReason remembers the form's reason, with the path that it was posted to.
func (c *console) keepReason(r *request) {
	reason, _ := text.CutAfter(r.reason(), longestReason)
	kept := base64.RawURLEncoding.AppendEncode(nil, []byte(r.URL.Path+"\n"+reason))
	if reason == "" || len(kept) > reasonParts*reasonPartSize {
		return
	}
	parts := slices.Collect(slices.Chunk(kept, reasonPartSize))
	for i, part := range append(parts, nil)[:reasonParts] {
		c.setCookie(r, reasonCookie+strconv.Itoa(i), string(part), reasonLife)
	}
}

// forgetReason is for a form with a reason's field that has got through.
func (c *console) forgetReason(r *request) {
	for i := range reasonParts {
		if name := reasonCookie + strconv.Itoa(i); r.PostForm.Has("reason") && c.cookieValue(r, name) != "" {
			c.setCookie(r, name, "", -time.Second)
		}
	}
}

// typedReason is what to fill in on the form that posts to path: the reason that it has just sent, or else the one that was kept for it.
func (c *console) typedReason(r *request, path string) string {
	if r.Method == http.MethodPost {
		return r.PostForm.Get("reason")
	}
	var encoded string
	for i := range reasonParts {
		encoded += c.cookieValue(r, reasonCookie+strconv.Itoa(i))
	}
	kept, _ := base64.RawURLEncoding.DecodeString(encoded)
	if reason, found := strings.CutPrefix(string(kept), path+"\n"); found {
		return reason
	}
	return ""
}

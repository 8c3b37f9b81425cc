package console

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"wp-agent-gateway/internal/operator/signin"
)

// This file brings a browser back to the page that it asked for before it had signed in.

const (
	nextCookie = "gateway_next"
	maxNext    = cookieParts * cookiePartSize
	// A longer path waits in the cookie while the browser is at WordPress. In the address, it would be
	// repeated in WordPress's redirect to its login, and nginx by default takes 4 KiB of headers from PHP.
	maxShortPath = 200
)

// pageToResume is the page that was asked for, or the one that a form was on. It is "" for a frame or an image.
func (r *request) pageToResume() string {
	switch id := r.PathValue("id"); {
	case cmp.Or(r.Header.Get("Sec-Fetch-Dest"), "document") != "document":
	case r.Method == http.MethodGet && r.URL.RequestURI() != "/":
		return r.URL.RequestURI()
	case id != "" && strings.HasPrefix(r.URL.Path, "/approvals/"):
		return "/approvals/" + url.PathEscape(id)
	case r.PathValue("name") != "" && strings.HasPrefix(r.URL.Path, "/agents/"):
		return "/agents/" + url.PathEscape(r.PathValue("name"))
	}
	return ""
}

// localPath returns next as a path under the console's root, which next may include, or "" if it could lead anywhere else.
func (c *console) localPath(next string) string {
	if rest, ok := strings.CutPrefix(next, c.address().EscapedPath()+"/"); ok && c.Public {
		next = "/" + rest
	}
	u, err := url.ParseRequestURI(next)
	if err != nil || len(next) > maxNext || !strings.HasPrefix(next, "/") || path.Clean(u.Path) != u.Path || strings.Contains(u.Path, `\`) {
		return ""
	}
	return u.RequestURI()
}

func (c *console) keepWayBack(r *request, next string) {
	c.setLongCookie(r, nextCookie, url.QueryEscape(next), signin.AttemptLife)
}

// wayBack returns the page that keepWayBack was given, or "".
func (c *console) wayBack(r *request) string {
	next, _ := url.QueryUnescape(c.longCookieValue(r, nextCookie))
	return c.localPath(next)
}

// shorten returns a path, or if it is long a digest that expand knows it by.
func (c *console) shorten(r *request, next string) string {
	if len(next) <= maxShortPath {
		return next
	}
	c.keepWayBack(r, next)
	return digestOf(next)
}

// expand undoes shorten. It returns "" if another page has taken the cookie since.
func (c *console) expand(r *request, short string) string {
	if next := c.wayBack(r); digestOf(next) == short {
		return next
	}
	if !strings.HasPrefix(short, "/") {
		return ""
	}
	return short
}

func digestOf(next string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(next))) }

// arriveAt ends a sign-in. It leaves a long path that a sign-in in another tab may be relying on.
func (c *console) arriveAt(r *request, next string) error {
	if kept := c.wayBack(r); kept == next || len(kept) <= maxShortPath {
		c.keepWayBack(r, "")
	}
	return c.redirect(r, cmp.Or(next, "/"))
}

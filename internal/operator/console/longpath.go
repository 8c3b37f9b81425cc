package console

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"wp-agent-gateway/internal/operator/signin"
)

// A long path waits in a cookie while the browser is at WordPress. In the address, it would be
// repeated in WordPress's redirect to its login, and nginx by default takes 4 KiB of headers from PHP.
const (
	longPathCookie = "gateway_long_path"
	maxShortPath   = 200
)

// shorten returns a path, or if it is long a digest that expand knows it by.
func (c *console) shorten(r *request, path string) string {
	if len(path) <= maxShortPath {
		return path
	}
	c.setCookie(r, longPathCookie, base64.RawURLEncoding.EncodeToString([]byte(path)), signin.AttemptLife)
	return digestOf([]byte(path))
}

// expand undoes shorten. It returns "" if a later sign-in has taken the cookie.
func (c *console) expand(r *request, short string) string {
	if path, err := base64.RawURLEncoding.DecodeString(c.cookieValue(r, longPathCookie)); err == nil && digestOf(path) == short {
		return string(path)
	}
	if !strings.HasPrefix(short, "/") {
		return ""
	}
	return short
}

func digestOf(path []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(path)) }

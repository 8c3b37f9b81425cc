package console

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// cookieName has a prefix under HTTPS that keeps other hosts of the domain from setting the cookie.
func (c *console) cookieName(r *request, name string) (_ string, secure bool) {
	if strings.HasPrefix(c.base(r), "https:") {
		return "__Host-" + name, true
	}
	return name, false
}

func (c *console) cookieValue(r *request, name string) string {
	name, _ = c.cookieName(r, name)
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie makes it Lax, not Strict, so that it comes along from a chat, a mail or WordPress.
func (c *console) setCookie(r *request, name, value string, life time.Duration) {
	cookie := &http.Cookie{Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode} //nolint:gosec // Secure follows the scheme
	cookie.Name, cookie.Secure = c.cookieName(r, name)
	http.SetCookie(r.w, cookie)
}

// A browser keeps 4 KiB in a cookie, so a long value takes several.
const cookieParts, cookiePartSize = 2, 3400

// setLongCookie keeps a value in parts. It keeps nothing of one that is too long for them, or is "".
func (c *console) setLongCookie(r *request, name, value string, life time.Duration) {
	if len(value) > cookieParts*cookiePartSize {
		value = ""
	}
	for i := range cookieParts {
		name, part := name+strconv.Itoa(i), value[:min(len(value), cookiePartSize)]
		value = value[len(part):]
		if part != "" {
			c.setCookie(r, name, part, life)
		} else if c.cookieValue(r, name) != "" {
			c.setCookie(r, name, "", -time.Second)
		}
	}
}

func (c *console) longCookieValue(r *request, name string) (value string) {
	for i := range cookieParts {
		value += c.cookieValue(r, name+strconv.Itoa(i))
	}
	return value
}

package config

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// baseURL reads a URL that paths are appended to. It may hold a password, so
// neither it nor the parser's error is quoted.
func baseURL(r *report, at *place, text string) *url.URL {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err == nil && u.User != nil:
		r.fail(at, "holds credentials; remove them (a site's password belongs under users)")
	case err != nil || !isWebAddress(u, text):
		r.fail(at, "not a web address; write one like https://example.com")
	case strings.ContainsAny(text, "?#"):
		r.fail(at, `has a query or a fragment; remove everything from the "?" or "#" on`)
	case !validPort(u):
		r.fail(at, "has no valid port after the colon; write one from 1 to 65535, or none")
	default:
		u.Host = strings.ToLower(u.Host)
		return u
	}
	return nil
}

func isWebAddress(u *url.URL, text string) bool {
	return (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && !strings.Contains(text, " ")
}

// isExposed reports whether what is sent to u crosses a network unencrypted.
func isExposed(u *url.URL) bool {
	return u.Scheme == "http" && !isLoopback(strings.ToLower(u.Hostname()))
}

func validPort(u *url.URL) bool {
	if u.Port() == "" {
		return !strings.HasSuffix(u.Host, ":")
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && port > 0
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

package config

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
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

var hostName = regexp.MustCompile(`^[\w.-]*$`)

func (c *Config) checkListeners(r *report) {
	at, adminAt := c.root.at("listen"), c.root.at("admin").at("listen")
	host, port := listenAddress(r, at, c.Listen)
	adminHost, adminPort := listenAddress(r, adminAt, c.Admin.Listen)
	if port == 0 || port != adminPort || host != adminHost && host != "" && adminHost != "" {
		return
	}
	if adminAt.written {
		at = adminAt
	}
	r.fail(at, "listen and admin.listen both use port %d; give one of them another", port)
}

// listenAddress returns the host in one spelling, "" for every interface.
func listenAddress(r *report, at *place, address string) (string, uint64) {
	host, digits, splitErr := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	ip, ipErr := netip.ParseAddr(host)
	switch {
	case splitErr != nil || portErr != nil || ipErr != nil && !hostName.MatchString(host):
		r.fail(at, "not an address; write host:port or :port, such as :8443, with a port up to 65535")
		return "", 0
	case ip.IsUnspecified():
		return "", port
	case ipErr == nil:
		return ip.Unmap().String(), port
	case strings.EqualFold(host, "localhost"):
		return "127.0.0.1", port
	}
	return strings.ToLower(host), port
}

func (c *Config) checkChallengeListener(r *report, at *place) {
	if !at.written {
		return
	}
	host, port := listenAddress(r, at, c.TLS.ACME.HTTPListen)
	for _, taken := range []string{c.Listen, c.Admin.Listen} {
		// checkListeners reports the faults of these two.
		takenHost, takenPort := listenAddress(new(report), new(place), taken)
		if port != 0 && port == takenPort && (host == takenHost || host == "" || takenHost == "") {
			r.fail(at, "another listener uses port %d; give this one its own, such as :80", port)
		}
	}
}

// ConsoleURL is the address of the console for people, without a trailing slash.
func (a Admin) ConsoleURL() string {
	if a.URL != "" {
		return a.URL
	}
	return "http://" + net.JoinHostPort(dialable(a.Listen))
}

// OwnURL is public_url, or else where this machine reaches the public listener. port, unless 0, is the one that it got.
func (c *Config) OwnURL(port int) string {
	if c.PublicURL != "" {
		return c.PublicURL
	}
	host, service := dialable(c.Listen)
	if port != 0 {
		service = strconv.Itoa(port)
	}
	if c.TLS.Disabled {
		return "http://" + net.JoinHostPort(host, service)
	}
	return "https://" + net.JoinHostPort(host, service)
}

func dialable(listen string) (host, port string) {
	host, port, _ = net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return host, port
}

// ConsolePath is where the public listener serves the console, if a site has sign_in.
const ConsolePath = "/console"

// HasSignIn reports whether any site has sign_in.
func (c *Config) HasSignIn() bool {
	for _, site := range c.Sites {
		if site.SignIn {
			return true
		}
	}
	return false
}

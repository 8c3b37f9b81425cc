package config

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var hostName = regexp.MustCompile(`^[\w.-]*$`)

// check applies the rules that a key's type cannot express, and completes the
// settings: names, each agent's site, URLs in one spelling.
func (c *Config) check(r *report) {
	c.checkListeners(r)
	if c.PublicURL != "" {
		if u := baseURL(r, c.root.at("public_url"), c.PublicURL); u != nil {
			c.PublicURL = u.String()
		}
	}
	if c.Admin.URL != "" {
		if u := baseURL(r, c.root.at("admin").at("url"), c.Admin.URL); u != nil {
			c.Admin.URL = u.String()
		}
	}
	for i := range c.Webhooks {
		c.Webhooks[i].check(r, c.root.at("webhooks").item(i))
	}
	c.checkTLS(r)
	c.State.check(r, c.root.at("state"))
	// A reload applies keep within a minute, and 12m, meant as months, would remove nearly all of the log.
	if keep := c.Audit.Keep; keep > 0 && keep < c.Audit.RotateAge {
		r.fail(c.root.at("audit").at("keep"), "is shorter than audit.rotate_age; write days, such as 365d (m is minutes), or lower rotate_age too")
	}
	if len(c.Sites) == 0 {
		r.fail(c.root.at("sites"), "there is no site; add one, with its url")
	}
	known := c.knownCapabilities()
	for name, site := range c.Sites {
		site.Name = name
		site.check(r, c.root.at("sites").at(name), known)
	}
	for name, agent := range c.Agents {
		agent.Name = name
		agent.check(r, c.root.at("agents").at(name), c.Sites, known)
	}
	c.checkIssuers(r, known)
}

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

// baseURL reads a URL that paths are appended to. It may hold a password, so
// neither it nor the parser's error is quoted.
func baseURL(r *report, at *place, text string) *url.URL {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err == nil && u.User != nil:
		r.fail(at, "holds credentials; remove them (a site's password belongs under users)")
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || strings.Contains(text, " "):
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

// ConsoleURL is the address of the console for people, without a trailing slash.
func (a Admin) ConsoleURL() string {
	if a.URL != "" {
		return a.URL
	}
	host, port, _ := net.SplitHostPort(a.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

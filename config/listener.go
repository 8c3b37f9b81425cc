package config

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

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
	host, port, _ := net.SplitHostPort(a.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

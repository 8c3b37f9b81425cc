package oauthclient

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxAddressBytes = 1024

// Redirect returns where to send the browser, given a request's redirect_uri. That must be
// one of the client's to the letter, but for the port on loopback, which a program picks as it starts.
func (c *Client) Redirect(asked string) (string, error) {
	if asked == "" && len(c.Redirects) == 1 {
		return c.Redirects[0], nil
	}
	if asked == "" {
		return "", refuse(InvalidRequest, "redirect_uri is missing, and the client has several")
	}
	if err := checkRedirect(asked); err != nil {
		return "", refuse(InvalidRequest, "redirect_uri %v", err)
	}
	want := withoutLoopbackPort(asked)
	if !slices.ContainsFunc(c.Redirects, func(own string) bool { return withoutLoopbackPort(own) == want }) {
		return "", refuse(InvalidRequest, "redirect_uri is not one that the client has declared")
	}
	return asked, nil
}

// IsLoopback reports whether a redirect leads to a program on the person's own device.
func IsLoopback(redirect string) bool {
	u, err := url.Parse(redirect)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

// withoutLoopbackPort cuts the text itself, since printing a parsed address would make other spellings equal too.
func withoutLoopbackPort(redirect string) string {
	u, err := url.Parse(redirect)
	if err != nil || !IsLoopback(redirect) {
		return redirect
	}
	_, rest, _ := strings.Cut(redirect, u.Host)
	return u.Scheme + "://" + u.Hostname() + cmp.Or(rest, "/")
}

var errScheme = errors.New("must start with https://, or with http:// on localhost, 127.0.0.1 or [::1]")

// checkRedirect's error completes a sentence about the address.
func checkRedirect(redirect string) error {
	u, err := parseAddress(redirect)
	if err == nil && u.Scheme == "http" && !IsLoopback(redirect) {
		return errScheme
	}
	return err
}

func isWeb(address string) bool {
	scheme, _, _ := strings.Cut(address, ":")
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
}

// parseAddress takes only a web address whose host a browser, a person and Go all read alike.
func parseAddress(address string) (*url.URL, error) {
	switch {
	case len(address) > maxAddressBytes:
		return nil, errors.New("is longer than 1024 bytes")
	case !isWeb(address):
		return nil, errScheme
	case strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }):
		return nil, errors.New("may hold only ASCII, without spaces or backslashes")
	case strings.Contains(address, "#"):
		return nil, errors.New("may not have a fragment")
	}
	u, err := url.Parse(address)
	if err != nil || !isHost(u.Hostname()) {
		return nil, errors.New("is not an address with a valid host")
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return nil, errors.New("has a port that is out of range")
	}
	if u.User != nil {
		return nil, errors.New("may not have a user name or a password")
	}
	return u, nil
}

func isHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Zone() == ""
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	// A browser reads a name that ends in a number, such as 0x7f.1, as an IPv4 address.
	last := host[strings.LastIndex(host, ".")+1:]
	if strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return false
	}
	return len(host) <= 253 && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

package config

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Header is an extra header that a site is sent with every request.
type Header struct {
	Value Secret `key:"value,required"`
	// Public says that the value is no secret, so that a reply may hold it.
	Public bool `key:"public"`
}

var (
	// PHP reads "_" and "." as "-", which would give a reserved name a second spelling.
	headerName = regexp.MustCompile(`^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$`)
	// reservedHeader matches what the gateway sets itself, and what changes who asks, what
	// is asked or how it travels. With Idempotency-Key, Go's transport may repeat a write.
	reservedHeader = regexp.MustCompile(`(?i)^(authorization|cookie|x-wp-nonce|host|user-agent|cache-control|mcp-session-id` +
		`|accept|accept-encoding|content-.*|if-.*|range|x-http-method-override|x-original-url|x-rewrite-url|(x-)?idempotency-key` +
		`|connection|proxy-connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect)$`)
)

// checkConnection checks how the site is reached. home is its url, or nil if that is faulty.
func (s *Site) checkConnection(r *report, at *place, home *url.URL) {
	reached, reachedAt := home, at.at("url")
	if at.at("origin").written {
		reachedAt = at.at("origin")
		reached = s.checkOrigin(r, reachedAt)
	}
	if reached != nil && reached.Scheme == "http" {
		if isExposed(reached) && !s.AllowPlainHTTP {
			r.fail(reachedAt, `plain HTTP would send the site's password unencrypted; use https://, or set "allow_plain_http: true" on a network that you trust`)
		}
		for _, key := range []string{"ca_file", "client_cert_file"} {
			if at.at(key).written {
				r.fail(at.at(key), "has no effect, since the site is reached over plain HTTP; use https://, or remove it")
			}
		}
	}
	if at.at("client_cert_file").written != at.at("client_key_file").written {
		r.fail(at.on(at.line), "client_cert_file and client_key_file go together; add the other")
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		here := at.at("headers").at(name)
		here = here.on(here.line)
		switch {
		case !headerName.MatchString(name):
			r.fail(here, `not a header's name; use letters, digits and "-"`)
		case reservedHeader.MatchString(name):
			r.fail(here, "the gateway decides this header itself; use another name, such as X-Gateway-Key")
		case seen[strings.ToLower(name)]:
			r.fail(here, "is already set, in another case; keep one of the two")
		}
		seen[strings.ToLower(name)] = true
	}
}

func (s *Site) checkOrigin(r *report, at *place) *url.URL {
	origin := baseURL(r, at, s.Origin)
	if origin == nil {
		return nil
	}
	if origin.Path != "" {
		r.fail(at, "has a path; write only the scheme, host and port, and keep a subdirectory in url")
	}
	s.Origin = origin.String()
	return origin
}

func (s *Site) checkFiles(r *report, at *place) {
	checkRoots(r, at.at("ca_file"), s.CAFile)
	if s.ClientCertFile != "" && s.ClientKeyFile != "" {
		checkKeyPair(r, at.at("client_cert_file"), s.ClientCertFile, at.at("client_key_file"), s.ClientKeyFile)
	}
}

package issuer

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
)

const (
	fetchTimeout  = 10 * time.Second
	maxReplyBytes = 1 << 20
)

// source is the part of an issuer's settings that its keys depend on.
type source struct {
	name, issuer, jwksURL   string
	caFile, bearerTokenFile string
	refresh, maxAge         time.Duration
}

func sourceOf(i *config.Issuer) source {
	return source{i.Name, i.Issuer, i.JWKSURL, i.CAFile, i.BearerTokenFile, i.KeyRefresh, i.KeyMaxAge}
}

// CountKeys fetches an issuer's keys once, and says how many can sign a token.
func CountKeys(ctx context.Context, issuer *config.Issuer) (int, error) {
	keys, err := fetchKeys(ctx, sourceOf(issuer))
	return len(keys), err
}

// fetchKeys reads the files afresh each time, because Kubernetes replaces them.
func fetchKeys(ctx context.Context, s source) ([]key, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	address := s.jwksURL
	if address == "" {
		if address, err = s.discover(ctx, client); err != nil {
			return nil, err
		}
	}
	var set struct {
		Keys []jsontext.Value `json:"keys"`
	}
	switch err := s.get(ctx, client, address, &set); {
	case err != nil:
		return nil, err
	case set.Keys == nil:
		return nil, fmt.Errorf(`%s is not a key set: it has no "keys"`, address)
	}
	return signingKeys(set.Keys)
}

func (s source) client() (*http.Client, error) {
	roots, err := certs.Roots(s.caFile)
	if err != nil {
		return nil, fmt.Errorf("ca_file: %w", err)
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: settings, DisableKeepAlives: true, MaxResponseHeaderBytes: maxReplyBytes,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// discover follows OpenID Connect Discovery 1.0, section 4.
func (s source) discover(ctx context.Context, client *http.Client) (string, error) {
	var found struct {
		Issuer  string `json:"issuer"`
		JWKSURI string `json:"jwks_uri"`
	}
	if err := s.get(ctx, client, strings.TrimSuffix(s.issuer, "/")+"/.well-known/openid-configuration", &found); err != nil {
		return "", err
	}
	switch {
	case found.Issuer != s.issuer:
		return "", fmt.Errorf("the provider calls itself %.200q, not %q; issuer must be the same to the letter", found.Issuer, s.issuer)
	case !IsSecure(found.JWKSURI) || !strings.HasPrefix(found.JWKSURI, "https:") && strings.HasPrefix(s.issuer, "https:"):
		return "", fmt.Errorf("the provider's jwks_uri, %.200q, is not an https:// address; set jwks_url", found.JWKSURI)
	}
	return found.JWKSURI, nil
}

func (s source) get(ctx context.Context, client *http.Client, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json, application/jwk-set+json")
	// The credential goes only where the operator pointed, and not where the provider does.
	named, err := url.Parse(cmp.Or(s.jwksURL, s.issuer))
	if s.bearerTokenFile != "" && err == nil && named.Scheme == request.URL.Scheme && strings.EqualFold(named.Host, request.URL.Host) {
		token, err := os.ReadFile(s.bearerTokenFile)
		if err != nil {
			return fmt.Errorf("read bearer_token_file: %w", err)
		}
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with status %d%s", address, reply.StatusCode, s.hint(request, reply.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", address, err)
	case len(body) > maxReplyBytes:
		return fmt.Errorf("%s answered with more than 1 MiB", address)
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("%s did not answer with the expected JSON: %w", address, err)
	}
	return nil
}

func (s source) hint(request *http.Request, status int) string {
	switch {
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return "; redirects are not followed, so set jwks_url to the keys' own address"
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
		return ""
	case s.bearerTokenFile == "":
		return "; if it needs a credential, set bearer_token_file"
	case request.Header.Get("Authorization") == "":
		return "; bearer_token_file is sent only to a host that the configuration names, so set jwks_url"
	}
	return "; it refused the token in bearer_token_file"
}

// IsSecure reports whether the text is an https address, or an http one on loopback.
func IsSecure(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost"))
}

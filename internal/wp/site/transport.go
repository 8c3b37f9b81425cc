package site

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
)

// transport carries every request to one site, with the site's extra headers.
type transport struct {
	connections *http.Transport
	headers     map[string]config.Header
	// origin is where to connect, or nil for the address in the request.
	origin *url.URL
}

func newTransport(site *config.Site) (*transport, error) {
	tlsConfig, err := clientTLS(site)
	if err != nil {
		return nil, err
	}
	// Go's HTTP/2 client sends a POST again after some stream resets, which a site may send after the work.
	var http1 http.Protocols
	http1.SetHTTP1(true)
	t := &transport{headers: site.Headers, connections: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: 10 * time.Second,
		Protocols:           &http1,
		MaxIdleConnsPerHost: max(site.MaxRunning, 64),
		// Apache closes after 5 s, and a write that meets a closing connection cannot be repeated.
		IdleConnTimeout:        4 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}}
	if site.Origin == "" {
		return t, nil
	}
	home, err := url.Parse(site.URL)
	if err != nil {
		return nil, err
	}
	tlsConfig.ServerName = home.Hostname()
	t.connections.Proxy = nil // a proxy would go by Host, to the public address
	t.origin, err = url.Parse(site.Origin)
	return t, err
}

func clientTLS(site *config.Site) (*tls.Config, error) {
	roots, err := certs.Roots(site.CAFile)
	if err != nil {
		return nil, err
	}
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	if site.ClientCertFile != "" {
		tlsConfig.GetClientCertificate, err = certs.ClientFromFiles(site.ClientCertFile, site.ClientKeyFile, slog.Default())
	}
	return tlsConfig, err
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.origin == nil && len(t.headers) == 0 {
		return t.connections.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	for name, header := range t.headers {
		request.Header.Set(name, header.Value.Reveal())
	}
	if t.origin != nil {
		request.Host = request.URL.Host
		request.URL.Scheme, request.URL.Host = t.origin.Scheme, t.origin.Host
	}
	return t.connections.RoundTrip(request)
}

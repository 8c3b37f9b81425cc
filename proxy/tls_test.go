package proxy_test

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/proxy"
)

func TestCertificateFilesAreServedOverHTTP2AndFollowASwappedLink(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	// mount swaps in a new certificate as Kubernetes does, and returns a client's settings that trust it alone.
	mount := func() *tls.Config {
		version := t.TempDir()
		_, err := certs.SelfSigned(version, nil)
		check(err)
		check(os.Symlink(filepath.Join(version, certs.DirName), filepath.Join(dir, "next")))
		check(os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "mounted")))
		roots, err := certs.Roots(certs.SelfSignedPath(version))
		check(err)
		return &tls.Config{RootCAs: roots}
	}
	first := mount()
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	path := filepath.Join(dir, "gateway.yaml")
	check(os.WriteFile(path, []byte(`
listen: 127.0.0.1:0
admin: {listen: "127.0.0.1:0"}
tls: {cert_file: mounted/cert.pem, key_file: mounted/key.pem}
sites: {blog: {url: "`+site.URL+`"}}`), 0o600))
	cfg, err := config.Load(path)
	check(err)
	gateway, err := proxy.New(t.Context(), cfg, proxy.Options{Logger: slog.New(slog.DiscardHandler)})
	check(err)
	ctx, stop := context.WithCancel(t.Context())
	addresses, stopped := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(addresses)
		stopped <- gateway.Serve(ctx, func(at proxy.Addresses) { addresses <- at.Public.String() })
	}()
	defer func() {
		stop()
		check(errors.Join(<-stopped, gateway.Close()))
	}()
	address := <-addresses
	wantHTTP2 := func(settings *tls.Config) {
		t.Helper()
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: settings.Clone(), ForceAttemptHTTP2: true}}
		defer client.CloseIdleConnections()
		response, err := client.Get("https://" + address)
		check(err)
		if response.Body.Close(); response.ProtoMajor != 2 {
			t.Errorf("got %s", response.Proto)
		}
	}

	wantHTTP2(first)
	first.MinVersion, first.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	if _, err := tls.Dial("tcp", address, first); err == nil || !strings.Contains(err.Error(), "remote error: tls: protocol version") {
		t.Errorf("TLS 1.1 got %v", err)
	}
	second := mount()
	time.Sleep(time.Second) // the files are looked at once a second
	wantHTTP2(second)
}

package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

// handshake connects a client that trusts only pinned, and returns the protocol agreed.
func handshake(server *tls.Config, pinned []byte, client *tls.Config) (string, error) {
	client.RootCAs = x509.NewCertPool()
	client.RootCAs.AppendCertsFromPEM(pinned)
	near, far := net.Pipe()
	defer near.Close()
	_ = near.SetDeadline(time.Now().Add(time.Minute)) // a pipe has no buffer, so an alert can block both ends
	go func() {
		defer far.Close()
		_ = tls.Server(far, server).Handshake() // the client reports the outcome
	}()
	conn := tls.Client(near, client)
	err := conn.Handshake()
	return conn.ConnectionState().NegotiatedProtocol, err
}

func expectServed(t *testing.T, server *tls.Config, pinned []byte, host string) {
	t.Helper()
	_, err := handshake(server, pinned, &tls.Config{ServerName: host})
	testkit.Must(t, err)
}

func selfSigned(t *testing.T, dir string, hosts ...string) (*tls.Config, []byte) {
	t.Helper()
	config, err := SelfSigned(dir, hosts)
	testkit.Must(t, err)
	pinned, err := os.ReadFile(SelfSignedPath(dir))
	testkit.Must(t, err)
	return config, pinned
}

type pair struct{ cert, key []byte }

func newPair(t *testing.T) pair {
	cert, key, err := generate([]string{"localhost"})
	testkit.Must(t, err)
	return pair{cert, key}
}

func (p pair) save(t *testing.T, dir string) (certFile, keyFile string) {
	certFile, keyFile = filepath.Join(dir, "site.crt"), filepath.Join(dir, "site.key")
	testkit.Must(t, os.WriteFile(certFile, p.cert, 0o600))
	testkit.Must(t, os.WriteFile(keyFile, p.key, 0o600))
	return certFile, keyFile
}

func TestClientsGetHTTP2OrHTTP1OverTLS12OrLater(t *testing.T) {
	server, pinned := selfSigned(t, t.TempDir())
	for _, want := range []string{"h2", "http/1.1"} {
		got, err := handshake(server, pinned, &tls.Config{ServerName: "localhost", NextProtos: []string{want}, MaxVersion: tls.VersionTLS12})
		if err != nil || got != want {
			t.Errorf("agreed on %q, %v; want %q", got, err, want)
		}
	}
	_, err := handshake(server, pinned, &tls.Config{ServerName: "localhost", MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
	testkit.WantError(t, err, "protocol version")
}

func TestASelfSignedCertificateCoversItsHostsAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, pinned := selfSigned(t, t.TempDir(), "Agents.Example.com", "[2001:db8::1]")
		for _, host := range []string{"agents.example.com", "2001:db8::1", "localhost", "127.0.0.1", "::1"} {
			expectServed(t, server, pinned, host)
		}
		_, err := handshake(server, pinned, &tls.Config{ServerName: "example.com"})
		testkit.WantError(t, err, "not example.com")
		if cert, _ := server.GetCertificate(nil); cert.Leaf.IsCA {
			t.Error("the certificate can sign others")
		}
	})
}

func TestASelfSignedCertificateIsRemadeOnlyForCause(t *testing.T) {
	same := []string{"a.example", "b.example"}
	for name, row := range map[string]struct {
		hosts   []string
		wait    time.Duration
		damaged bool
		kept    bool
	}{
		"the same hosts, respelled": {hosts: []string{"B.example.", "a.example", "localhost", "", "0.0.0.0", "::"}, kept: true},
		"over a month left":         {hosts: same, wait: lifetime - renewBefore - time.Hour, kept: true},
		"under a month left":        {hosts: same, wait: lifetime - renewBefore + time.Hour},
		"a host more":               {hosts: []string{"a.example", "b.example", "192.0.2.1"}},
		"a host fewer":              {hosts: []string{"a.example"}},
		"a damaged key":             {hosts: same, damaged: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				_, before := selfSigned(t, dir, same...)
				time.Sleep(row.wait)
				if row.damaged {
					testkit.Must(t, os.WriteFile(keyPath(dir), nil, 0o600))
				}
				server, after := selfSigned(t, dir, row.hosts...)
				if kept := bytes.Equal(before, after); kept != row.kept {
					t.Errorf("kept = %t", kept)
				}
				expectServed(t, server, after, "a.example")
			})
		})
	}
}

func TestARunningServerRenewsItsSelfSignedCertificate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		server, _ := selfSigned(t, dir)
		time.Sleep(lifetime - time.Hour)
		if left := time.Until(Expiry(server)); left != lifetime {
			t.Errorf("the certificate has %s left", left)
		}
		_, pinned := selfSigned(t, dir)
		expectServed(t, server, pinned, "localhost")
	})
}

func TestChangedFilesAreServedUnlessTheyAreBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expired := newPair(t)
		time.Sleep(2 * lifetime)
		dir, old, next := t.TempDir(), newPair(t), newPair(t)
		var log strings.Builder
		certFile, keyFile := old.save(t, dir)
		server, err := FromFiles(certFile, keyFile, slog.New(slog.NewTextHandler(&log, nil)))
		testkit.Must(t, err)

		for name, broken := range map[string]pair{
			"empty":             {},
			"the wrong key":     {next.cert, old.key},
			"a chain cut short": {slices.Concat(next.cert, old.cert[:100]), next.key},
			"expired":           expired,
		} {
			log.Reset()
			broken.save(t, dir)
			for range 2 {
				time.Sleep(recheckInterval)
				expectServed(t, server, old.cert, "localhost")
			}
			if strings.Count(log.String(), "keeping the old TLS certificate") != 1 {
				t.Errorf("%s: want one complaint in the log, got %q", name, &log)
			}
		}
		next.save(t, dir)
		time.Sleep(recheckInterval)
		expectServed(t, server, next.cert, "localhost")
	})
}

func TestFilesSavedOnWindowsWork(t *testing.T) {
	windows := func(text []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	}
	p := newPair(t)
	certFile, keyFile := pair{windows(p.cert), windows(p.key)}.save(t, t.TempDir())
	server, err := FromFiles(certFile, keyFile, slog.New(slog.DiscardHandler))
	testkit.Must(t, err)
	expectServed(t, server, p.cert, "localhost")
}

func TestUnusableFilesAreNamedAtTheStart(t *testing.T) {
	certFile, keyFile := newPair(t).save(t, t.TempDir())
	_, otherKey := newPair(t).save(t, t.TempDir())
	for _, row := range []struct{ cert, key, want string }{
		{certFile + "x", keyFile, "read the TLS certificate: open " + certFile + "x"},
		{certFile, keyFile + "x", "read the TLS key: open " + keyFile + "x"},
		{keyFile, certFile, "switched"},
		{certFile, otherKey, "does not match"},
	} {
		_, err := FromFiles(row.cert, row.key, slog.New(slog.DiscardHandler))
		testkit.WantError(t, err, row.want)
	}
}

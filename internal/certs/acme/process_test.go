package acme_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/testkit"
)

// serveVariable makes the test binary a gateway. Gateways in one process would
// share challenges through certmagic's globals, and so prove nothing of the store.
const serveVariable = "ACME_TEST_CONFIG"

func TestMain(m *testing.M) {
	if path := os.Getenv(serveVariable); path != "" {
		if err := serve(path); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	for key, value := range map[string]string{
		"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_VA_ALWAYS_VALID": "0", "PEBBLE_WFE_NONCEREJECT": "0", "PEBBLE_AUTHZREUSE": "0",
	} {
		if err := os.Setenv(key, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// serve runs until its standard input ends.
func serve(path string) error {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	gateway, err := proxy.New(ctx, cfg, proxy.Options{Logger: log})
	if err != nil {
		return err
	}
	err = gateway.Serve(ctx, func(at proxy.Addresses) { log.Info("listening", "public", at.Public, "admin", at.Admin) })
	return errors.Join(err, gateway.Close())
}

// configure writes a configuration with further keys of acme and of state.
func configure(t *testing.T, ca *pebble, acmeKeys, stateKeys string) (path string) {
	site := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(site.Close)
	path = filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(path, fmt.Appendf(nil, `
listen: 127.0.0.1:0
admin: {listen: "127.0.0.1:0"}
public_url: https://%s
tls:
  acme: {email: ops@gateway.test, accept_terms: true, ca: %q, ca_root_file: %q, %s}
state: {%s}
sites:
  blog: {url: %q}
`, name, ca.directory, ca.rootFile, acmeKeys, stateKeys, site.URL), 0o600))
	return path
}

type gateway struct {
	public, admin string
	logFile       string
	stop          func()
}

func startGateway(t *testing.T, path string) *gateway {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "log")
	testkit.Must(t, err)
	defer log.Close()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), serveVariable+"="+path, "GORACE=atexit_sleep_ms=0")
	cmd.Stdout, cmd.Stderr = log, log
	input, err := cmd.StdinPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	g := &gateway{logFile: log.Name()}
	g.stop = sync.OnceFunc(func() {
		if err := errors.Join(input.Close(), cmd.Wait()); err != nil || t.Failed() {
			t.Errorf("the gateway ended with %v, and logged:\n%s", err, g.log(t))
		}
		for line := range strings.Lines(g.log(t)) {
			if !strings.HasPrefix(line, "time=") {
				t.Errorf("printed past the logger: %s", line)
				break
			}
		}
	})
	t.Cleanup(g.stop)
	addresses := g.awaitLog(t, `public=(\S+) admin=(\S+)\n`)
	g.public, g.admin = addresses[1], addresses[2]
	return g
}

func (g *gateway) log(t *testing.T) string {
	text, err := os.ReadFile(g.logFile)
	testkit.Must(t, err)
	return string(text)
}

func (g *gateway) awaitLog(t *testing.T, pattern string) (match []string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	await(t, "a log line like "+pattern, func() bool {
		match = wanted.FindStringSubmatch(g.log(t))
		return match != nil
	})
	return match
}

func (g *gateway) readiness(t *testing.T) string { return get(t, "http://"+g.admin+"/readyz") }

// awaitCertificate waits until the gateway is ready, and returns what it serves.
func (g *gateway) awaitCertificate(t *testing.T, ca *pebble) *x509.Certificate {
	t.Helper()
	await(t, "readiness", func() bool { return g.readiness(t) == "200 ready\n" })
	cert, err := served(g.public, name, ca)
	testkit.Must(t, err)
	return cert
}

func served(address, serverName string, ca *pebble) (*x509.Certificate, error) {
	conn, err := tls.Dial("tcp", address, &tls.Config{ServerName: serverName, RootCAs: ca.roots})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0], nil
}

// get returns the status and the body.
func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	testkit.Within(t, 50*time.Second, what, done)
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %q in it", got, want)
	}
}

package site

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/wprest"
)

// issued is a certificate and its key, in memory and in files.
type issued struct {
	tls.Certificate
	certFile, keyFile string
}

// issue writes a certificate into dir. Without a signer it makes a CA.
func issue(t *testing.T, dir, name string, signer *issued) *issued {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour),
		IsCA: signer == nil, BasicConstraintsValid: true,
	}
	if signer == nil {
		signer = &issued{Certificate: tls.Certificate{Leaf: template, PrivateKey: key}}
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	made := &issued{certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem")}
	check(os.WriteFile(made.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	check(os.WriteFile(made.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	made.Certificate, err = tls.LoadX509KeyPair(made.certFile, made.keyFile)
	check(err)
	return made
}

func connectTo(t *testing.T, settings config.Site) func() (string, error) {
	settings.MaxRunning = 1
	s, err := New(&settings, config.Limits{Reply: 1000, SiteTimeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return func() (string, error) {
		defer s.Close()
		reply, err := s.Client(nil).Forward(t.Context(), &wprest.Call{Method: http.MethodGet, Route: "/wp/v2/posts"}, false)
		if err != nil {
			return "", err
		}
		return string(reply.Body), nil
	}
}

func TestAnOriginWithAPrivateCAAndClientCertificates(t *testing.T) {
	ca, clientDir := issue(t, t.TempDir(), "ca", nil), t.TempDir()
	client := issue(t, clientDir, "first", ca)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Connection", "close")
		fmt.Fprintf(w, `"%s %s%s %s"`, r.TLS.ServerName, r.Host, r.URL.Path, r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{issue(t, t.TempDir(), "blog.test", ca).Certificate},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
		MaxVersion: tls.VersionTLS12, // in 1.3 the refusal of a client races with its request
	}
	server.TLS.ClientCAs.AddCert(ca.Leaf)
	server.StartTLS()
	defer server.Close()
	sound := config.Site{URL: "https://blog.test:8443/news", Origin: server.URL, CAFile: ca.certFile, ClientCertFile: client.certFile, ClientKeyFile: client.keyFile}

	for name, row := range map[string]struct {
		change func(*config.Site)
		remedy string
	}{
		"the system's CAs":      {func(s *config.Site) { s.CAFile = "" }, "name its CA in ca_file"},
		"another public name":   {func(s *config.Site) { s.URL = "https://shop.test" }, "valid for blog.test, not shop.test"},
		"no client certificate": {func(s *config.Site) { s.ClientCertFile = "" }, "check client_cert_file"},
	} {
		settings := sound
		row.change(&settings)
		_, err := connectTo(t, settings)()
		if fault, ok := errors.AsType[*Fault](err); !ok || fault.Effect == MayHaveRun || !strings.Contains(fault.Remedy, row.remedy) {
			t.Errorf("%s: got %#v", name, err)
		}
	}

	call := connectTo(t, sound)
	if got, err := call(); got != `"blog.test blog.test:8443/news/wp-json/ first"` {
		t.Errorf("got %s, %v", got, err)
	}
	issue(t, clientDir, "second", ca)
	time.Sleep(time.Second) // the files are looked at once a second
	if got, err := call(); !strings.HasSuffix(got, ` second"`) {
		t.Errorf("after the files changed, got %s, %v", got, err)
	}
}

func TestASecretHeaderIsInNoReply(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `"%s"`, strings.ReplaceAll(r.Header.Get("X-Key"), "/", `\/`))
	}))
	defer server.Close()
	echo := func(value string, public bool) (string, error) {
		return connectTo(t, config.Site{URL: server.URL, Headers: map[string]config.Header{"x-key": {Value: config.NewSecret(value), Public: public}}})()
	}
	for _, secret := range []string{"0123456789abcdef", "0123/4567/89abcdef"} {
		if got, err := echo(secret, false); err == nil || !strings.Contains(err.Error(), "own credential") {
			t.Errorf("got %s, %v", got, err)
		}
	}
	if got, err := echo("www.example.com", true); got != `"www.example.com"` {
		t.Errorf("got %s, %v", got, err)
	}
}

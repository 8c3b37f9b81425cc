package acme_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

const (
	months      = 90 * 24 * time.Hour
	byHTTP      = `http_listen: "127.0.0.1:0"`
	httpAddress = `answering HTTP challenges" address=(\S+)\n`
)

func TestACertificateByTheTLSALPNChallenge(t *testing.T) {
	t.Parallel()
	ca := startPebble(t, months)
	path := configure(t, ca, "", "")
	g := startGateway(t, path)
	wantText(t, g.readiness(t), "503 there is no TLS certificate for "+name)
	wantText(t, get(t, "http://"+g.admin+"/readyz?exclude=certificate"), "200 ready")
	ca.tlsPort.leadTo(g.public)
	cert := g.awaitCertificate(t, ca)
	if fmt.Sprint(cert.DNSNames, cert.IPAddresses) != "["+name+"] []" || !ca.tlsPort.used.Load() || ca.httpPort.used.Load() {
		t.Errorf("got a certificate for %v, or by the wrong challenge", cert.DNSNames)
	}

	t.Run("its expiry is a metric", func(t *testing.T) {
		wantText(t, get(t, "http://"+g.admin+"/metrics"), "_seconds "+strconv.FormatFloat(float64(cert.NotAfter.Unix()), 'g', -1, 64)+"\n")
	})
	t.Run("clients get HTTP/2, and no TLS before 1.2", func(t *testing.T) {
		client := &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{ServerName: name, RootCAs: ca.roots, MaxVersion: tls.VersionTLS12}}
		defer client.CloseIdleConnections()
		response, err := (&http.Client{Transport: client}).Get("https://" + g.public + "/")
		testkit.Must(t, err)
		defer response.Body.Close()
		wantText(t, response.Proto+" "+response.Status, "HTTP/2.0 200")
		_, err = tls.Dial("tcp", g.public, &tls.Config{ServerName: name, RootCAs: ca.roots, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
		wantText(t, err, "remote error: tls: protocol version")
	})
	t.Run("another name orders nothing", func(t *testing.T) {
		for _, other := range []string{"other.gateway.test", "sub." + name} {
			_, err := served(g.public, other, ca)
			wantText(t, err, "valid for "+name+", not "+other)
		}
		ca.wantOrders(t, 1)
	})
	t.Run("challenges that nobody set do not flood the log", func(t *testing.T) {
		for range 20 {
			_, err := tls.Dial("tcp", g.public, &tls.Config{ServerName: name, RootCAs: ca.roots, NextProtos: []string{"acme-tls/1"}})
			wantText(t, err, "remote error")
		}
		if lines := strings.Count(g.log(t), `level=ERROR msg="acme: tls-alpn challenge"`); lines != 5 {
			t.Errorf("%d lines were logged", lines)
		}
	})
	t.Run("a restart orders nothing", func(t *testing.T) {
		g.stop()
		again := startGateway(t, path)
		wantText(t, again.readiness(t), "200 ready")
		if !again.awaitCertificate(t, ca).Equal(cert) {
			t.Error("the certificate changed")
		}
		again.stop()
		ca.wantOrders(t, 1)
	})
}

func TestACertificateByTheHTTPChallenge(t *testing.T) {
	t.Parallel()
	ca := startPebble(t, months)
	g := startGateway(t, configure(t, ca, byHTTP, ""))
	plain := g.awaitLog(t, httpAddress)[1]
	ca.httpPort.leadTo(plain)
	g.awaitCertificate(t, ca)
	if !ca.httpPort.used.Load() || ca.tlsPort.used.Load() {
		t.Error("the wrong challenge was used")
	}
	ca.wantOrders(t, 1)
	for _, target := range []string{"/", "/wp-json/wp/v2/posts", "/.well-known/acme-challenge/unknown"} {
		wantText(t, get(t, "http://"+plain+target), "404 This port only answers ACME challenges")
	}
}

func TestAFailedValidationShowsInReadinessAndTheLog(t *testing.T) {
	t.Parallel()
	ca := startPebble(t, months)
	g := startGateway(t, configure(t, ca, "", ""))
	ca.tlsPort.leadTo(g.admin)
	g.awaitLog(t, `level=WARN msg="there is no TLS certificate yet`)
	g.awaitLog(t, `level=ERROR msg="there is still no TLS certificate".* retry_in=1m0s cause=.*urn:ietf:params:acme:error`)
	wantText(t, g.readiness(t), "503 there is no TLS certificate for "+name+" yet: ")
	wantText(t, g.readiness(t), "urn:ietf:params:acme:error")
	_, err := served(g.public, name, ca)
	wantText(t, err, "remote error")
}

func TestAnOverdueCertificateServesUntilTheCARenewsIt(t *testing.T) {
	t.Parallel()
	ca := startPebble(t, 4*time.Minute) // under five checks' time, which is always overdue
	path := configure(t, ca, "", "")
	g := startGateway(t, path)
	ca.tlsPort.leadTo(g.public)
	first := g.awaitCertificate(t, ca)
	g.stop()

	ca.down.Store(true)
	g = startGateway(t, path)
	wantText(t, g.readiness(t), "200 ready")
	g.awaitLog(t, `level=ERROR msg="acme: could not get certificate from issuer"`)
	if !g.awaitCertificate(t, ca).Equal(first) {
		t.Error("the stored certificate is not served")
	}
	g.stop()

	ca.down.Store(false)
	ca.tlsPort.hold()
	g = startGateway(t, path)
	ca.tlsPort.leadTo(g.public)
	g.awaitLog(t, `issued a TLS certificate.* renewal=true`)
	await(t, "the new certificate", func() bool { return !g.awaitCertificate(t, ca).Equal(first) })
}

func TestTwoReplicasOrderOneCertificate(t *testing.T) {
	t.Parallel()
	for challenge, keys := range map[string]string{"TLS-ALPN": "", "HTTP": byHTTP} {
		t.Run(challenge, func(t *testing.T) {
			t.Parallel()
			ca := startPebble(t, months)
			shared := fmt.Sprintf("postgres: %q, secret: %s=", pgtest.URL(t), strings.Repeat("A", 43))
			ca.gate.Lock()
			open := sync.OnceFunc(ca.gate.Unlock)
			defer open()
			ordering := startGateway(t, configure(t, ca, keys, shared))
			await(t, "the first replica's call", func() bool { return ca.requests.Load() > 0 })

			// Only the replica that does not order is ever challenged.
			other := startGateway(t, configure(t, ca, keys, shared))
			if keys == byHTTP {
				ca.httpPort.leadTo(other.awaitLog(t, httpAddress)[1])
			} else {
				ca.tlsPort.leadTo(other.public)
			}
			open()
			if !ordering.awaitCertificate(t, ca).Equal(other.awaitCertificate(t, ca)) {
				t.Error("the replicas serve different certificates")
			}
			ca.wantOrders(t, 1)
		})
	}
}

package acme_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs/acme"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

// These tests run a manager in this process, to make it check often. They share
// certmagic's table of challenges, so they do not run in parallel.

func openState(t *testing.T) *state.State {
	s, err := state.Open(t.Context(), config.State{Dir: t.TempDir()})
	testkit.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

type manager struct {
	*acme.Manager
	address string
	stop    func()
}

func startManager(t *testing.T, ca *pebble, s *state.State) manager {
	socket := listen(t)
	ca.tlsPort.leadTo(socket.Addr().String())
	m, err := acme.Start(t.Context(), acme.Options{
		Settings: config.ACME{Name: name, Email: "ops@gateway.test", AcceptTerms: true, CA: ca.directory, CARootFile: ca.rootFile},
		State:    s, Log: slog.New(slog.DiscardHandler), Challenges: socket.Addr().(*net.TCPAddr), CheckEvery: 100 * time.Millisecond,
	})
	testkit.Must(t, err)
	server := &http.Server{ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	go func() { _ = server.Serve(tls.NewListener(socket, m.TLSConfig())) }() // ends with the socket
	stop := sync.OnceFunc(m.Stop)
	t.Cleanup(stop)
	return manager{m, socket.Addr().String(), stop}
}

func (m manager) awaitCertificate(t *testing.T, ca *pebble, other *x509.Certificate) (cert *x509.Certificate) {
	t.Helper()
	await(t, "a new certificate", func() bool {
		cert, _ = served(m.address, name, ca)
		return cert != nil && !cert.Equal(other)
	})
	return cert
}

func TestOrderingGoesOnUntilTheCAIsBack(t *testing.T) {
	ca := startPebble(t, months)
	ca.down.Store(true)
	m := startManager(t, ca, openState(t))
	await(t, "the cause", func() bool { return strings.Contains(m.Err().Error(), ca.directory) })
	ca.down.Store(false)
	m.awaitCertificate(t, ca, nil)
	testkit.Must(t, m.Err())
}

func TestARunningManagerRenews(t *testing.T) {
	ca := startPebble(t, 4*time.Second)
	m := startManager(t, ca, openState(t))
	first := m.awaitCertificate(t, ca, nil)
	second := m.awaitCertificate(t, ca, first)
	if bytes.Equal(first.RawSubjectPublicKeyInfo, second.RawSubjectPublicKeyInfo) {
		t.Error("the key was kept")
	}
	m.stop()
	await(t, "expiry", func() bool { return m.Err() != nil })
	wantText(t, m.Err(), "has expired")
}

func TestKeysAreSealedAndADamagedOneIsReplaced(t *testing.T) {
	ca, s := startPebble(t, months), openState(t)
	m := startManager(t, ca, s)
	first := m.awaitCertificate(t, ca, nil)
	m.stop()

	var keys []store.CertificateFile
	for _, dir := range []string{"certificates", "acme"} {
		files, err := s.Store.CertificateFiles(t.Context(), dir)
		testkit.Must(t, err)
		for _, file := range files {
			if bytes.Contains(file.Sealed, []byte("-----BEGIN")) {
				t.Errorf("%s is stored in the clear", file.Path)
			}
			if strings.HasSuffix(file.Path, ".key") {
				keys = append(keys, file)
			}
		}
	}
	if len(keys) != 2 {
		t.Fatalf("%d keys are stored, want the certificate's and the account's", len(keys))
	}
	keys[0].Sealed = keys[1].Sealed
	testkit.Must(t, s.Store.PutCertificateFile(t.Context(), keys[0]))
	startManager(t, ca, s).awaitCertificate(t, ca, first)
}

func TestAStoreThatFailsOrdersNothing(t *testing.T) {
	ca, s := startPebble(t, months), openState(t)
	testkit.Must(t, s.Store.Close())
	m := startManager(t, ca, s)
	await(t, "the cause", func() bool { return strings.Contains(m.Err().Error(), "yet: the store cannot be read") })
	ca.wantOrders(t, 0)
}

func TestNothingStartsWithoutTheTermsAccepted(t *testing.T) {
	ca := startPebble(t, months)
	_, err := acme.Start(t.Context(), acme.Options{Settings: config.ACME{Name: name, Email: "ops@gateway.test", CA: ca.directory}})
	wantText(t, err, "accept_terms")
}

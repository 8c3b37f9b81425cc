// Package acme gets and renews the public listener's certificate, through certmagic.
//
// Only the configured name is ever ordered, and no handshake starts an order or
// waits for one. Replicas share the certificate, the account and challenges, and
// one orders at a time. Starting needs the store, never the CA.
package acme

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyserver/certmagic"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/state"
)

// mostChecksBetweenOrders bounds the pause after a failed order, which starts at one
// check and doubles, since CAs allow only a few failures an hour.
const mostChecksBetweenOrders = 30

// Options is what a Manager needs.
type Options struct {
	Settings config.ACME
	State    *state.State
	Log      *slog.Logger
	// Challenges is the open socket that the CA's challenge arrives on. With any
	// other address, certmagic would open one of its own.
	Challenges *net.TCPAddr
	// CheckEvery is how often the certificate is looked at. The default is a minute.
	CheckEvery time.Duration
}

// Manager keeps one name's certificate current.
type Manager struct {
	name       string
	log        *slog.Logger
	checkEvery time.Duration
	cache      *certmagic.Cache
	magic      *certmagic.Config
	issuer     *certmagic.ACMEIssuer

	lastFailure atomic.Pointer[error]
	// answering lets strangers' challenges take one database connection at most.
	answering sync.Mutex
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// Start loads the stored certificate, and orders one in the background if there is none. Stop it when done.
func Start(ctx context.Context, options Options) (*Manager, error) {
	m, err := newManager(options)
	if err != nil {
		return nil, err
	}
	if err := m.load(ctx); err != nil {
		m.log.Warn("there is no TLS certificate yet; agents cannot connect until the CA issues one", "ca", options.Settings.CA)
	}
	ctx, m.stop = context.WithCancel(ctx)
	m.running.Go(func() { m.run(ctx) })
	return m, nil
}

func newManager(options Options) (*Manager, error) {
	settings := options.Settings
	// Left to itself, certmagic accepts the terms, asks for an address and picks a CA.
	if !settings.AcceptTerms || settings.Email == "" || settings.CA == "" {
		return nil, errors.New("tls.acme needs email, ca and accept_terms")
	}
	roots, err := certs.Roots(settings.CARootFile)
	if err != nil {
		return nil, fmt.Errorf("tls.acme.ca_root_file: %w", err)
	}
	m := &Manager{name: settings.Name, log: options.Log.With("name", settings.Name), checkEvery: cmp.Or(options.CheckEvery, time.Minute)}
	logger := zapLogger(options.Log)
	m.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert:   func(certmagic.Certificate) (*certmagic.Config, error) { return m.magic, nil },
		RenewCheckInterval: m.checkEvery,
		Logger:             logger,
	})
	m.magic = certmagic.New(m.cache, certmagic.Config{
		Issuers:            make([]certmagic.Issuer, 1),
		Storage:            &storage{state: options.State},
		KeySource:          certmagic.StandardKeyGenerator{KeyType: certmagic.P256},
		RenewalWindowRatio: 1.0 / 3,
		OCSP:               certmagic.OCSPConfig{DisableStapling: true}, // fetching a staple would make starting wait for the CA
		OnEvent:            m.note,
		Logger:             logger,
	})
	m.issuer = certmagic.NewACMEIssuer(m.magic, certmagic.ACMEIssuer{
		CA:                      settings.CA,
		TrustedRoots:            roots,
		Email:                   settings.Email,
		Agreed:                  settings.AcceptTerms,
		DisableHTTPChallenge:    settings.HTTPListen == "",
		DisableTLSALPNChallenge: settings.HTTPListen != "",
		ListenHost:              options.Challenges.IP.String(),
		AltHTTPPort:             options.Challenges.Port,
		AltTLSALPNPort:          options.Challenges.Port,
		CertObtainTimeout:       2 * time.Minute,
		HTTPProxy:               http.ProxyFromEnvironment,
		Logger:                  logger,
	})
	m.magic.Issuers[0] = m.issuer
	return m, nil
}

// Stop ends ordering and renewing. The certificate is still served.
func (m *Manager) Stop() {
	m.stop()
	m.running.Wait()
	m.cache.Stop()
}

// run gets a first certificate. From then on the cache renews it, or takes up another replica's renewal.
// certmagic's ManageAsync would keep other replicas locked out between attempts, and give up at a store's failure.
func (m *Manager) run(ctx context.Context) {
	for skip, pause := 0, 1; m.current() == nil; skip-- {
		err := m.load(ctx) // another replica may have ordered it
		if err != nil && skip == 0 {
			err = m.order(ctx, err)
			skip, pause = pause, min(2*pause, mostChecksBetweenOrders)
			if err != nil && ctx.Err() == nil {
				m.lastFailure.Store(&err)
				m.log.Error("there is still no TLS certificate", "retry_in", time.Duration(skip)*m.checkEvery, "cause", err)
			}
		}
		if err == nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(m.checkEvery):
		}
	}
	// A stored certificate may be overdue.
	if err := m.cache.RenewManagedCertificates(ctx); err != nil {
		m.log.Error("the TLS certificate could not be renewed", "cause", err)
	}
}

func (m *Manager) load(ctx context.Context) error {
	_, err := m.magic.CacheManagedCertificate(ctx, m.name)
	return err
}

// order gets a certificate in place of the one that could not be loaded, and loads it.
func (m *Manager) order(ctx context.Context, loadErr error) error {
	if errors.Is(loadErr, errUnreadable) {
		return loadErr
	}
	// The key and the certificate are stored one after the other, so a crash can leave two that do not match.
	if !errors.Is(loadErr, fs.ErrNotExist) {
		m.log.Warn("the stored TLS certificate is unusable; ordering another", "cause", loadErr)
		if err := m.magic.Storage.Delete(ctx, certmagic.StorageKeys.CertsSitePrefix(m.issuer.IssuerKey(), m.name)); err != nil {
			return err
		}
	}
	if err := m.magic.ObtainCertSync(ctx, m.name); err != nil {
		return err
	}
	return m.load(ctx)
}

func (m *Manager) note(_ context.Context, event string, data map[string]any) error {
	switch event {
	case "cert_obtained":
		m.lastFailure.Store(nil)
		m.log.Info("the CA issued a TLS certificate", "renewal", data["renewal"])
	case "cert_failed":
		if err, ok := data["error"].(error); ok {
			m.lastFailure.Store(&err)
		}
	}
	return nil
}

// current is nil while there is no certificate.
func (m *Manager) current() (newest *tls.Certificate) {
	for _, cert := range m.cache.AllMatchingCertificates(m.name) {
		if newest == nil || cert.Leaf.NotAfter.After(newest.Leaf.NotAfter) {
			newest = &cert.Certificate
		}
	}
	return newest
}

// Err says why clients would get no valid certificate, or is nil.
func (m *Manager) Err() error {
	var problem string
	switch cert := m.current(); {
	case cert == nil:
		problem = "there is no TLS certificate for " + m.name + " yet"
	case time.Now().After(cert.Leaf.NotAfter):
		problem = "the TLS certificate for " + m.name + " has expired"
	default:
		return nil
	}
	if failure := m.lastFailure.Load(); failure != nil {
		return fmt.Errorf("%s: %w", problem, *failure)
	}
	return errors.New(problem)
}

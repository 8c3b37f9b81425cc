package acme

import (
	"crypto/tls"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/internal/certs"
)

// challengeProtocol is the ALPN name of RFC 8737.
const challengeProtocol = "acme-tls/1"

// TLSConfig serves the certificate, whatever name a client asks for, and answers the TLS-ALPN challenge.
func (m *Manager) TLSConfig() *tls.Config {
	config := certs.ServerConfig(m.certificate)
	config.NextProtos = append(config.NextProtos, challengeProtocol)
	return config
}

func (m *Manager) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if slices.Equal(hello.SupportedProtos, []string{challengeProtocol}) && strings.EqualFold(hello.ServerName, m.name) {
		m.answering.Lock()
		defer m.answering.Unlock()
		return m.magic.GetCertificate(hello)
	}
	if cert := m.current(); cert != nil {
		return cert, nil
	}
	return nil, m.Err()
}

// ServeHTTP answers the HTTP challenge, and nothing else: a redirect would let a client
// that sends its token in plain text go on working.
func (m *Manager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !m.answerHTTP(w, r) {
		http.Error(w, "This port only answers ACME challenges. Use HTTPS.", http.StatusNotFound)
	}
}

func (m *Manager) answerHTTP(w http.ResponseWriter, r *http.Request) bool {
	if host, _, _ := strings.Cut(r.Host, ":"); !strings.EqualFold(host, m.name) {
		return false
	}
	m.answering.Lock()
	defer m.answering.Unlock()
	return m.issuer.HandleHTTPChallenge(w, r)
}

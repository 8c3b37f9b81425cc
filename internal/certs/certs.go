// Package certs supplies the public listener's TLS configuration, and reads the files of a client's.
//
// Every configuration needs TLS 1.2 or later and offers HTTP/2 and HTTP/1.1.
// A certificate is renewed without a restart, and one that works is never
// given up for one that does not.
package certs

import (
	"crypto/tls"
	"sync"
	"sync/atomic"
	"time"
)

// recheckInterval keeps a flood of handshakes from becoming a flood of file reads.
const recheckInterval = time.Second

// ServerConfig is the public listener's configuration, wherever its certificate comes from.
func ServerConfig(certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}, GetCertificate: certificate}
}

// Expiry returns when the certificate that config now serves expires, or the zero time if it serves none.
func Expiry(config *tls.Config) time.Time {
	if config == nil || config.GetCertificate == nil {
		return time.Time{}
	}
	cert, err := config.GetCertificate(&tls.ClientHelloInfo{})
	if err != nil || cert == nil || cert.Leaf == nil {
		return time.Time{}
	}
	return cert.Leaf.NotAfter
}

// renewing serves a certificate, and looks for a newer one as handshakes come.
type renewing struct {
	current atomic.Pointer[tls.Certificate]
	// renew returns the certificate to serve from now on. Its calls never overlap.
	renew func(current *tls.Certificate) *tls.Certificate

	checking  sync.Mutex
	checkedAt time.Time
}

func newRenewing(first *tls.Certificate, renew func(current *tls.Certificate) *tls.Certificate) *renewing {
	r := &renewing{renew: renew, checkedAt: time.Now()}
	r.current.Store(first)
	return r
}

func (r *renewing) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	// While one handshake waits for the disk, the others go on.
	if r.checking.TryLock() {
		defer r.checking.Unlock()
		if time.Since(r.checkedAt) >= recheckInterval {
			r.checkedAt = time.Now()
			r.current.Store(r.renew(r.current.Load()))
		}
	}
	return r.current.Load(), nil
}

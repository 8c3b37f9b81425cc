package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"
)

// FromFiles serves the certificate chain and key in two PEM files, and reads
// them again when they change. A broken replacement is logged, and the old
// certificate stays in use.
func FromFiles(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	r, err := watchFiles(certFile, keyFile, log)
	if err != nil {
		return nil, err
	}
	return ServerConfig(r.certificate), nil
}

// ClientFromFiles is FromFiles for a client's certificate. It returns a tls.Config's GetClientCertificate.
func ClientFromFiles(certFile, keyFile string, log *slog.Logger) (func(*tls.CertificateRequestInfo) (*tls.Certificate, error), error) {
	r, err := watchFiles(certFile, keyFile, log)
	if err != nil {
		return nil, err
	}
	return func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return r.certificate(nil) }, nil
}

// Roots reads the CAs in a PEM file. For an empty path it returns nil, which stands for the system's.
func Roots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readPEM(path)
	if err != nil {
		return nil, fmt.Errorf("read the CA's certificate: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s must hold a CA's certificate, in PEM", path)
	}
	return roots, nil
}

func watchFiles(certFile, keyFile string, log *slog.Logger) (*renewing, error) {
	cert, err := readPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	if err := checkDates(cert); err != nil {
		log.Warn("peers will refuse the TLS certificate", "cert_file", certFile, "cause", err)
	}
	f := &files{certFile: certFile, keyFile: keyFile, log: log}
	return newRenewing(cert, f.renew), nil
}

type files struct {
	certFile, keyFile string
	log               *slog.Logger
	lastFailure       string // so that each is logged once
}

// renew compares contents, since a swapped symbolic link or a copy can leave size and time as they were.
func (f *files) renew(current *tls.Certificate) *tls.Certificate {
	next, err := readPair(f.certFile, f.keyFile)
	if err == nil && slices.EqualFunc(next.Certificate, current.Certificate, bytes.Equal) {
		f.lastFailure = ""
		return current
	}
	if err == nil {
		err = checkDates(next)
	}
	if err != nil {
		if err.Error() != f.lastFailure {
			f.lastFailure = err.Error()
			f.log.Error("keeping the old TLS certificate", "cert_file", f.certFile, "cause", err)
		}
		return current
	}
	f.lastFailure = ""
	f.log.Info("loaded a new TLS certificate", "cert_file", f.certFile, "expires", next.Leaf.NotAfter)
	return next
}

func readPair(certFile, keyFile string) (*tls.Certificate, error) {
	certPEM, err := readPEM(certFile)
	if err != nil {
		return nil, fmt.Errorf("read the TLS certificate: %w", err)
	}
	keyPEM, err := readPEM(keyFile)
	if err != nil {
		return nil, fmt.Errorf("read the TLS key: %w", err)
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err == nil {
		err = checkChain(certPEM, cert.Certificate)
	}
	if err != nil {
		return nil, fmt.Errorf("%s and %s must hold a certificate chain and its unencrypted key, in PEM: %w", certFile, keyFile, err)
	}
	return &cert, nil
}

// readPEM drops the byte order mark that some editors add, which would hide the first block.
func readPEM(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// checkChain finds what X509KeyPair passes over: a file that is cut short or damaged after its first certificate.
func checkChain(certPEM []byte, chain [][]byte) error {
	if bytes.Count(certPEM, []byte("-----BEGIN CERTIFICATE-----")) != len(chain) {
		return errors.New("a certificate in the chain is cut short or damaged")
	}
	_, err := x509.ParseCertificates(bytes.Join(chain, nil))
	return err
}

func checkDates(cert *tls.Certificate) error {
	if now := time.Now(); now.Before(cert.Leaf.NotBefore) || now.After(cert.Leaf.NotAfter) {
		return fmt.Errorf("the certificate is valid only from %s to %s",
			cert.Leaf.NotBefore.Format(time.RFC3339), cert.Leaf.NotAfter.Format(time.RFC3339))
	}
	return nil
}

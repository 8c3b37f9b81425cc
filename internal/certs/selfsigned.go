package certs

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/internal/disk"
)

// DirName is the directory, within the state directory, that holds the self-signed certificate.
const DirName = "tls"

const (
	lifetime    = 365 * 24 * time.Hour
	renewBefore = 30 * 24 * time.Hour
	clockSkew   = time.Hour
)

// SelfSignedPath is the certificate that clients pin, as in curl --cacert.
func SelfSignedPath(dir string) string { return filepath.Join(dir, DirName, "cert.pem") }

func keyPath(dir string) string { return filepath.Join(dir, DirName, "key.pem") }

// SelfSigned serves a certificate for hosts, localhost, 127.0.0.1 and ::1. It
// is kept in the state directory dir, and is remade only when the hosts change,
// its files are damaged or it has less than 30 days left.
func SelfSigned(dir string, hosts []string) (*tls.Config, error) {
	names := canonicalNames(append([]string{"localhost", "127.0.0.1", "::1"}, hosts...))
	cert, err := keptOrNew(dir, names)
	if err != nil {
		return nil, err
	}
	return ServerConfig(newRenewing(cert, func(current *tls.Certificate) *tls.Certificate {
		if isFresh(current) {
			return current
		}
		next, err := keptOrNew(dir, names)
		if err != nil {
			return current // there are weeks left to try again, and the expiry metric shows it
		}
		return next
	}).certificate), nil
}

func keptOrNew(dir string, names []string) (*tls.Certificate, error) {
	kept, err := readPair(SelfSignedPath(dir), keyPath(dir))
	if err == nil && isFresh(kept) && slices.Equal(namesOf(kept.Leaf), names) {
		return kept, nil
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
		return nil, err // it may be good, and clients may have pinned it
	}
	certPEM, keyPEM, err := generate(names)
	if err != nil {
		return nil, fmt.Errorf("make a self-signed certificate for %q (write international names in their xn-- form): %w", names, err)
	}
	if err := replaceFile(keyPath(dir), keyPEM); err != nil {
		return nil, fmt.Errorf("keep the self-signed key: %w", err)
	}
	if err := replaceFile(SelfSignedPath(dir), certPEM); err != nil {
		return nil, fmt.Errorf("keep the self-signed certificate: %w", err)
	}
	return readPair(SelfSignedPath(dir), keyPath(dir))
}

func isFresh(cert *tls.Certificate) bool {
	return checkDates(cert) == nil && time.Until(cert.Leaf.NotAfter) > renewBefore
}

// canonicalNames gives each host one spelling, and leaves out those that mean "every address".
func canonicalNames(hosts []string) []string {
	var names []string
	for _, host := range hosts {
		name := strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), "."))
		ip := net.ParseIP(name)
		if name == "" || ip.IsUnspecified() {
			continue
		}
		if ip != nil {
			name = ip.String()
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func namesOf(cert *x509.Certificate) []string {
	names := slices.Clone(cert.DNSNames)
	for _, ip := range cert.IPAddresses {
		names = append(names, ip.String())
	}
	return canonicalNames(names)
}

// generate makes a certificate that is not a CA, so that to trust it is to trust these names and no others.
func generate(names []string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "wp-agent-gateway self-signed"},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), nil
}

// replaceFile writes a file for its owner alone. Readers see the old one or the new one, whole.
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.WriteWhole(path, bytes.NewReader(content), os.Rename)
}

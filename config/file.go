package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

const largestFile = 4 << 20

// readFile leaves the path out of its error, because a secret written under a
// "_file" key by mistake would be that path.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	return data, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// checkRoots accepts an empty path, which stands for the system's CAs.
func checkRoots(r *report, at *place, path string) {
	if path != "" && !x509.NewCertPool().AppendCertsFromPEM(readPEM(r, at, path)) {
		r.fail(at, "the file holds no certificate; name one in PEM")
	}
}

func checkKeyPair(r *report, certAt *place, certFile string, keyAt *place, keyFile string) {
	_, err := tls.X509KeyPair(readPEM(r, certAt, certFile), readPEM(r, keyAt, keyFile))
	if err != nil && !keyAt.failed {
		r.fail(certAt, "%s; name a PEM certificate and its own unencrypted key", strings.TrimPrefix(err.Error(), "tls: "))
	}
}

func readPEM(r *report, at *place, path string) []byte {
	data, err := readFile(path)
	if err != nil {
		r.fail(at, "cannot read the file: %v; name a PEM file (a relative path starts at this file)", err)
	}
	return []byte(strings.TrimPrefix(string(data), "\ufeff"))
}

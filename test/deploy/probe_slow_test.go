//go:build slow

package deploy

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestAPodIsReadyForTheChallengeBeforeItHasACertificate(t *testing.T) {
	site := wptest.Open(t)
	untrustedCA := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrustedCA.Close()
	sh := shellIn(t, copyOf(t, "deploy/k8s/single"))
	writeSecrets(t, "password", func(name string) string { return filepath.Join(sh.dir, name+".secret") })
	editFile(t, filepath.Join(sh.dir, "gateway.yaml"), "listen: :8443", "listen: 127.0.0.1:0", "listen: :9090", "listen: 127.0.0.1:0",
		"accept_terms: false", "accept_terms: true\n    ca: "+untrustedCA.URL,
		"url: https://example.com", "url: "+site.URL, "/var/lib/wp-agent-gateway", t.TempDir())
	admin := sh.start(`msg=listening public=\S+ admin=(\S+)`, gatewaytest.Build(t), "serve")[0]

	if got := sh.run("curl", "-sS", admin+"/readyz"); !strings.Contains(got, "no TLS certificate") {
		t.Errorf("/readyz says %q", got)
	}
	probes := regexp.MustCompile(`httpGet: \{path: "?([^",]+)`).FindAllStringSubmatch(readText(t, checkout, "deploy/k8s/base/statefulset.yaml"), -1)
	if len(probes) != 3 {
		t.Fatalf("found the probes %v", probes)
	}
	for _, probe := range probes {
		sh.run("curl", "-sS", "--fail-with-body", admin+probe[1])
	}
}

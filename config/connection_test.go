package config

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

func withACME(keys, publicURL string) string {
	return edited("self_signed: true", "acme: {"+keys+"}") + "public_url: " + publicURL + "\n"
}

const accepted = "email: ops@example.com, accept_terms: true"

func TestFaultsInTLSAndInASitesConnection(t *testing.T) {
	const public = "https://agents.example.com"
	header := func(name string) string { return base + "    headers: {" + name + ": {value: hunter2}}" }
	for text, want := range map[string]string{
		withACME("email: ops@example.com", public):                          "read them",
		withACME("email: ops@example.com, accept_terms: false", public):     "read them",
		withACME("accept_terms: true", public):                              "tls.acme.email: missing",
		withACME("email: ops, accept_terms: true", public):                  "not an email address",
		withACME(accepted+`, ca: "http://ca.test/dir"`, public):             "needs HTTPS",
		withACME(accepted+", ca_root_file: gateway.yaml", public):           "holds no certificate",
		withACME(accepted+`, http_listen: ":8443"`, public):                 "another listener uses port 8443",
		withACME(accepted+`, http_listen: 80`, public):                      "host:port",
		withACME(accepted, "http://agents.example.com"):                     "a DNS name",
		withACME(accepted, "https://192.0.2.1"):                             "a DNS name",
		withACME(accepted, "https://*.example.com"):                         "a DNS name",
		withACME(accepted, "https://bücher.example"):                        "xn--",
		edited("self_signed: true", "acme: {"+accepted+"}"):                 "public_url: tls.acme orders",
		edited("self_signed: true", "disabled: true, acme: {"+accepted+"}"): "exactly one of",

		base + "    origin: 10.0.0.5:443":                                  "not a web address",
		base + "    origin: https://10.0.0.5/blog":                         "has a path",
		base + "    origin: http://10.0.0.5":                               "origin: plain HTTP",
		base + "    origin: http://127.0.0.1\n    ca_file: ca.pem":         "has no effect",
		base + "    ca_file: missing.pem":                                  "cannot read",
		base + "    client_cert_file: c.pem":                               "go together",
		base + "    client_cert_file: empty\n    client_key_file: empty":   "its own unencrypted key",
		base + "    headers: {X-Key: hunter2}":                             "expected keys and values",
		base + "    headers: {X-Key: {value: \"hunter2\\r\\nHost: x\"}}":   "line break",
		base + "    headers: {X-Key: {value: a}, x-key: {value: hunter2}}": "in another case",
		header("X_WP_Nonce"):                                               "not a header's name",
		header("AUTHORIZATION"):                                            "decides this header",
		header("host"):                                                     "decides this header",
		header("Cookie"):                                                   "decides this header",
		header("User-Agent"):                                               "decides this header",
		header("Content-Type"):                                             "decides this header",
		header("X-WP-Nonce"):                                               "decides this header",
		header("X-HTTP-Method-Override"):                                   "decides this header",
		header("Idempotency-Key"):                                          "decides this header",
	} {
		_, err := Load(write(t, text, "empty", ""))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngot %s\nwant one error with %q", text, got, want)
		}
	}
}

func TestACMETakesItsNameFromThePublicURL(t *testing.T) {
	c := mustLoad(t, withACME(accepted, "https://Agents.Example.com:8443/"))
	testkit.Equal(t, "name", c.TLS.ACME.Name, "agents.example.com")
	wantWarnings(t, c.Warnings, "8 port 443")
}

func TestOnlyCommandsThatCallASiteNeedItsHeaders(t *testing.T) {
	path := write(t, base+"    headers: {X-Key: {value_file: missing}}")
	if _, err := LoadWithoutCredentials(path); err != nil {
		t.Error(err)
	}
	if _, err := Load(path); err == nil {
		t.Error("a header's missing file was accepted")
	}
}

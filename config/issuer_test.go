package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/testkit"
)

const issuerEntry = `{issuer: "https://login.example.com", audience: gateway, agents: [{agent: a, claims: {sub: job}}]}`

// withIssuer has the issuer on line 13.
func withIssuer(old, replacement string) string {
	return agent + "  person: {user: bot, auth_source: user}\nissuers:\n  corp: " + strings.Replace(issuerEntry, old, replacement, 1) + "\n"
}

func TestAnIssuerThatCouldAdmitTooMuchIsAnError(t *testing.T) {
	for _, row := range [][3]string{
		{"audience: gateway, ", "", "audience"},
		{"audience: gateway", "audience: []", "is empty"},
		{"audience: gateway", `audience: [""]`, "audience"},
		{`"https://login.example.com"`, `"", jwks_url: "https://example.com/keys"`, "issuer"},
		{"https:", "http:", "swap the keys"},
		{".com", ".com/.well-known/openid-configuration", "names a document"},
		{"audience", `jwks_url: "http://example.com/keys", audience`, "swap the keys"},
		{"audience", `jwks_url: "https://a:b@example.com/keys", audience`, "holds credentials"},
		{"audience", "ca_file: gateway.yaml, audience", "holds no certificate"},
		{"audience", "bearer_token_file: absent, audience", "cannot read the file"},
		{"audience", "key_refresh: 2h, audience", "longer than key_refresh"},
		{"agent: a", "agent: b", "no such agent"},
		{"agent: a", "agent: person", "never stands for a person"},
		{"{sub: job}", "{}", "admit everyone"},
		{"{sub: job}", "{sub: job, team: }", "team"},
		{"{sub: job}", `{"/a~b": job}`, "not a JSON Pointer"},
		{"]}", "]}\n  twin: " + issuerEntry, "the same issuer"},
	} {
		if _, err := Load(write(t, withIssuer(row[0], row[1]))); !strings.Contains(fmt.Sprint(err), row[2]) || !strings.Contains(err.Error(), "issuers.") {
			t.Errorf("with %s: got %v, want %q", row[1], err, row[2])
		}
	}
}

func TestAnIssuersCAFileMayStartWithAByteOrderMark(t *testing.T) {
	dir := t.TempDir()
	_, err := certs.SelfSigned(dir, nil)
	testkit.Must(t, err)
	ca, err := os.ReadFile(certs.SelfSignedPath(dir))
	testkit.Must(t, err)
	mustLoad(t, withIssuer("audience", "ca_file: ca.pem, audience"), "ca.pem", "\ufeff"+string(ca))
}

func TestAnIssuersRulesAreReadAsWritten(t *testing.T) {
	rule := mustLoad(t, withIssuer("{sub: job}", "{id: 007, ok: true}, only: ")).Issuers["corp"].Agents[0]
	testkit.Equal(t, "rule", rule, IssuerRule{Agent: "a", Claims: map[string]string{"id": "007", "ok": "true"}, Only: []string{}})
	wantWarnings(t, mustLoad(t, withIssuer("job", `"repo:*"`)).Warnings, "13 no wildcard")
}

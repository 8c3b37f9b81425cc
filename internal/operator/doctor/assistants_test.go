package doctor

import (
	"strings"
	"testing"

	"wp-agent-gateway/config"
)

func TestAnAddressThatHostedAssistantsCannotDialIsPointedOut(t *testing.T) {
	connected := map[string]*config.Agent{"writer": {Connect: true}}
	for address, want := range map[string]string{
		"https://agents.example.com/gateway": "", "https://agents.example.com:443": "",
		"": "no public_url", "https://agents.example.com:8443": "port 8443", "http://agents.example.com": "not an https",
		"https://localhost": "public name", "https://gateway.internal": "public name", "https://127.0.0.1": "IPv4", "https://[::1]": "IPv4",
	} {
		findings := Examine(t.Context(), &config.Config{PublicURL: address, Agents: connected})
		if (len(findings) == 0) != (want == "") || want != "" && !strings.Contains(findings[0].Message, want) {
			t.Errorf("%q: got %+v, want %q", address, findings, want)
		}
		if findings := Examine(t.Context(), &config.Config{PublicURL: address, Agents: map[string]*config.Agent{"writer": {}}}); len(findings) > 0 {
			t.Errorf("%q without connect: got %+v", address, findings)
		}
	}
	if len(Examine(t.Context(), &config.Config{PublicURL: "https://agents.example.com", TLS: config.TLS{SelfSigned: true}, Agents: connected})) != 1 {
		t.Error("a self-signed certificate is not pointed out")
	}
}

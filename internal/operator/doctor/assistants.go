package doctor

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/config"
)

// examineAssistants says what would keep a hosted assistant, which dials from its maker's servers, from an agent with connect.
// It judges the configuration alone: what DNS tells this machine may not be what it tells the internet.
func examineAssistants(cfg *config.Config) []Finding {
	if !slices.ContainsFunc(slices.Collect(maps.Values(cfg.Agents)), func(agent *config.Agent) bool { return agent.Connect }) {
		return nil
	}
	obstacle := obstacleToDialling(cfg)
	if obstacle == "" {
		return nil
	}
	f := Finding{
		Level: Warning, Check: "hosted_assistants",
		Message: "hosted assistants such as Claude may be unable to reach the gateway, because " + obstacle + "; those on a person's own machine can",
		Remedy:  "For hosted assistants, serve the gateway on port 443 of a public IPv4 address, with a certificate from a public CA, and put that address in public_url.",
	}
	if cfg.PublicURL == "" {
		f.Level = Note
	}
	return []Finding{f}
}

func obstacleToDialling(cfg *config.Config) string {
	u, err := url.Parse(cfg.PublicURL)
	if err != nil || cfg.PublicURL == "" {
		return "no public_url says where it is"
	}
	ip, err := netip.ParseAddr(u.Hostname())
	switch isIP := err == nil; {
	case isIP && (!ip.Is4() || !oauthclient.IsPublic(ip)):
		return "the host of public_url is not a public IPv4 address"
	case !isIP && isLocalName(u.Hostname()):
		return "the host of public_url is not a public name"
	case u.Scheme != "https":
		return "public_url is not an https:// address"
	case cmp.Or(u.Port(), "443") != "443":
		return "public_url has the port " + u.Port() + ", and they dial only 443"
	case cfg.TLS.SelfSigned:
		return "they do not trust a self-signed certificate"
	}
	return ""
}

func isLocalName(host string) bool {
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	return len(labels) == 1 || slices.Contains([]string{"localhost", "local", "internal", "lan", "test", "arpa"}, labels[len(labels)-1])
}

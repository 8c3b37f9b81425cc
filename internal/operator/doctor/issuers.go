package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
)

// examineIssuers fetches each outside issuer's keys, as the gateway would.
func examineIssuers(ctx context.Context, cfg *config.Config) []Finding {
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(cfg.Issuers)) {
		keys, err := issuer.CountKeys(ctx, cfg.Issuers[name])
		f := Finding{Level: OK, Check: "issuer", Message: fmt.Sprintf("issuer %s publishes keys that can sign tokens: %d", name, keys)}
		if err != nil {
			f.Level, f.Message = Fault, fmt.Sprintf("the keys of issuer %s cannot be fetched: %v", name, err)
			f.Remedy = fmt.Sprintf("Check issuer, jwks_url, ca_file and bearer_token_file under issuers.%s, and that the provider is up.", name)
		} else if keys == 0 {
			f.Level, f.Remedy = Fault, "Have the provider sign with RSA of 2048 to 8192 bits, ECDSA or Ed25519."
		}
		findings = append(findings, f)
	}
	return findings
}

package doctor

import (
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/issuertest"
)

func TestAnIssuerWhoseKeysCannotBeFetchedIsAFault(t *testing.T) {
	provider := issuertest.Start(t)
	findings := Examine(t.Context(), &config.Config{Issuers: map[string]*config.Issuer{"good": {Issuer: provider.URL}, "slash": {Issuer: provider.URL + "/"}}})
	if len(findings) != 2 || findings[0].Level != OK || findings[1].Level != Fault || !strings.Contains(findings[1].Message, "to the letter") {
		t.Errorf("got %+v", findings)
	}
}

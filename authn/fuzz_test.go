package authn_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/authn"
)

// Each process has a key of its own, so an input is an edit to a genuine header.
func FuzzNoEditToAHeaderMakesAnotherGoodToken(f *testing.F) {
	p := newInstallation(f).open(f)
	genuine, _ := p.issue(f, "writer")
	f.Add(false, uint16(0), uint16(6), "bEARER ")
	f.Add(true, uint16(9), uint16(1), "=")
	f.Add(false, uint16(len(genuine)+6), uint16(1), "B")
	f.Add(false, uint16(len(genuine)), uint16(0), "\n")
	f.Fuzz(func(t *testing.T, basic bool, at, removed uint16, inserted string) {
		value := "Bearer " + genuine
		if basic {
			value = "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+genuine))
		}
		from := min(int(at), len(value))
		value = value[:from] + inserted + value[min(from+int(removed), len(value)):]
		token, ok := authn.FromHeader(http.Header{"Authorization": {value}})
		if ok != (token != "") || token != strings.TrimSpace(token) {
			t.Errorf("%q carries %q, %t", value, token, ok)
		}
		if _, err := p.Verify(t.Context(), token); err == nil && token != genuine {
			t.Errorf("%q passes for %q", token, genuine)
		}
	})
}

package secrets

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheLookAtCapitalsChangesNoAnswer(t *testing.T) {
	spellings := []string{"%c", "%c", "%c", "%c", "%c ", `\u%04x`, `\\u%04X`, "%%%02x", "%%25%02X", "&#%d;", "&#X%x;", `%c<br \/>`, "%c&nbsp;", `%c\n`}
	noise := rapid.SampledFrom([]string{"", "", " ", "x", "A", "<", "<A", `\`, `\u`, `\u00`, "%", "%4", "&", "&#", "é", "\xc1", "          "})
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			secret := rapid.StringMatching(`[a-z0-9]{0,6}[A-Z][a-zA-Z0-9]{11}`).Draw(t, "secret")
			quick, whole := New(secret), New(secret)
			whole.anchors = nil
			few := rapid.SliceOfN(rapid.SampledFrom(spellings), 1, 2).Draw(t, "spellings")
			text := strings.Join(rapid.SliceOfN(noise, 0, 6).Draw(t, "before"), "")
			for _, letter := range secret {
				text += fmt.Sprintf(rapid.SampledFrom(few).Draw(t, "spelling"), letter)
			}
			text += noise.Draw(t, "after")
			want, wantInJSON := whole.InString(text), whole.InJSON([]byte(text))
			if got, gotInJSON := quick.InString(text), quick.InJSON([]byte(text)); got != want || gotInJSON != wantInJSON {
				t.Fatalf("%q in %q: found %t and %t, want %t and %t", secret, text, got, gotInJSON, want, wantInJSON)
			}
			if want {
				found++
			}
		}
	})
	if found < 1000 {
		t.Errorf("only %d of the texts held their secret", found)
	}
}

func TestATextIsReadThroughOnlyWhereItsCapitalsDoNotTell(t *testing.T) {
	const prose = `{"date":"2026-01-05T09:00:00","content":"<p>It&#8217;s 5% off on <b>Monday<\/b>, in Z\u00fcrich, on all that is left of last year and was not sold in the autumn.<\/p>"}`
	for _, c := range []struct {
		what    string
		secrets []string
		text    string
		want    bool
	}{
		{"ordinary text", []string{password}, strings.Repeat(prose, 1000), false},
		{"seven right letters of the anchor", []string{password}, password[:len(password)-2], false},
		{"the secret", []string{password}, prose + password, true},
		{"a secret without a capital", []string{password, "0123456789abcdef"}, prose, true},
		{"a secret whose only capital is well known", []string{"Bearer 0123456789abcdef"}, prose, true},
		{"capitals that each read on to the end", []string{password}, strings.Repeat("<A", chunkSize), true},
	} {
		if got := New(c.secrets...).mayHold([]byte(c.text), []*reading{asJSON, asAnything}); got != c.want {
			t.Errorf("%s: read through is %t", c.what, got)
		}
	}
}

package secrets

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLookingForLeadsFindsAllThatReadingTheWholeTextDoes(t *testing.T) {
	spellings := []string{"%c", "%c", "%c", `\u%04x`, `\\u%04X`, "%%%02x", "%%25%02X", "&#%d;", "&#x%x;"}
	fillers := []string{"", "", "", "", " ", `\`, `\\`, `\/`, `\n`, "%", "%20", "%25", "&", "#", "&amp;", "<", "<br>", `<\/Q>`, `\u00a0`, "é"}
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[0-9a-zA-Z]{8,20}`).Draw(t, "secret")
		set := New(secret+"----", password)
		for range 20 {
			spelling := rapid.SampledFrom(spellings).Draw(t, "spelling")
			filler := rapid.SampledFrom(fillers).Draw(t, "filler")
			text := strings.Repeat("x", rapid.IntRange(0, 9).Draw(t, "padding"))
			for _, letter := range secret {
				text += rapid.SampledFrom([]string{"", filler}).Draw(t, "divider")
				text += fmt.Sprintf(rapid.SampledFrom([]string{"%c", spelling}).Draw(t, "letter"), letter)
			}
			for _, r := range []*reading{literal, asJSON, asURL, asAnything} {
				if !set.readWhole([]byte(text), []*reading{r}) {
					continue
				}
				found++
				if !set.mayHold([]byte(text), []*reading{r}) {
					t.Fatalf("no lead in %s, read with the escapes %q", text, r.starts)
				}
			}
		}
	})
	if found == 0 {
		t.Error("no text held its secret")
	}
}

func TestOnlyATextWithALeadOrFullOfFalseStartsIsReadWhole(t *testing.T) {
	set := New(password)
	for text, want := range map[string]bool{
		strings.Repeat(`<p>Quite a caf\u00e9, it&#8217;s 100% fine at https:\/\/example.com\/ as anyone who goes there can tell.<\/p>`, 1000): false,
		password[8:]:                      true,
		strings.Repeat("<Q><K><W>", 9000): true,
	} {
		if got := set.mayHold([]byte(text), []*reading{asJSON, asAnything}); got != want {
			t.Errorf("%.40s: got %t", text, got)
		}
	}
}

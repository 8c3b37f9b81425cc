package text

import (
	"testing"

	"github.com/go-json-experiment/json"
)

var rows = map[string]string{
	"plain, with \"quotes\" and a \\": "plain, with \"quotes\" and a \\",
	"Ünïcode 日本語 עברית 🙂 \ufffd":      "Ünïcode 日本語 עברית 🙂 \ufffd",
	"\x1b[2J\x1b]0;title\a":           `\x1b[2J\x1b]0;title\a`,
	"a\r\nb\tc\b\x00\x7f":             `a\r\nb\tc\b\x00\x7f`,
	"\u009b31m\u0085\u2028\u2029":     `\u009b31m\u0085\u2028\u2029`,
	"\u202egpj\u2066\u200f\u061c":     `\u202egpj\u2066\u200f\u061c`,
	"\u200b\ufeff\u3164\U000e0041":    `\u200b\ufeff\u3164\U000e0041`,
}

func TestPrintableShowsWhatATerminalWouldObeyOrHide(t *testing.T) {
	for text, want := range rows {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Printable("\x9b\xe2\x80"); got != `\x9b\xe2\x80` {
		t.Errorf("invalid bytes became %q", got)
	}
}

func TestPrintableJSONIsPrintableAndKeepsItsValue(t *testing.T) {
	for text := range rows {
		compact, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		shown, back := PrintableJSON(compact), ""
		if err := json.Unmarshal([]byte(shown), &back); err != nil || back != text || Printable(shown) != shown {
			t.Errorf("%q became %q, which reads as %q, %v", text, shown, back, err)
		}
	}
}

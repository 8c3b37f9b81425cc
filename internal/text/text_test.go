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
	// Invisible characters that are out of place, or come in runs, can carry a text.
	"pay\u200dpal\u200c \u00ada":           `pay\u200dpal\u200c \u00ada`,
	"a\u00ad\u00adb":                       `a\u00ad\u00adb`,
	"ی\u200c\u200d\u200cخ":                 "ی\u200c" + `\u200d\u200cخ`,
	"🙂\ufe0f\ufe0f\ufe01\U000e0150a\ufe0f": "🙂\ufe0f" + `\ufe0f\ufe01\U000e0150a\ufe0f`,
	"🏴\U000e0068\U000e0069\U000e007f":      `🏴\U000e0068\U000e0069\U000e007f`,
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

func TestSpellingAndEmojiReadAsWritten(t *testing.T) {
	for _, text := range []string{
		"👩\u200d💻", "👩🏽\u200d💻", "🏳\ufe0f\u200d🌈", "❤\ufe0f\u200d🔥", "🙂\u200d↔\ufe0f", "1\ufe0f\u20e3", "©\ufe0f", "🏴" + flagTags[1],
		"می\u200cخواهم", "PDF\u200cها", "क्\u200dष", "Donau\u00addampfer", "葛\U000e0100",
	} {
		if got := Quote(text); got != `"`+text+`"` {
			t.Errorf("%+q became %s", text, got)
		}
	}
	if got := PrintableLines("a\r\n\tb\rc\u202e\n"); got != "a\n\tb\\rc\\u202e\n" {
		t.Errorf("the lines became %q", got)
	}
}

func TestRightToLeftTextIsIsolated(t *testing.T) {
	for line, want := range map[string]string{
		`Publish the post "Plain".`:          `Publish the post "Plain".`,
		`Set "שלום \" Go עולם 2" to "draft"`: "Set \u2068" + `"שלום \" Go עולם 2"` + "\u2069 to \"draft\"",
		"apr_1  שלום  עולם 3":                "apr_1  \u2068שלום\u2069  \u2068עולם 3\u2069",
	} {
		if got := Isolate(line); got != want {
			t.Errorf("%s became %+q", line, got)
		}
	}
}

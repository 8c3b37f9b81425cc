package text_test

import (
	"testing"

	"wp-agent-gateway/internal/text"
)

func TestOnlyOneIsSingular(t *testing.T) {
	for n, want := range []string{"0 tokens", "1 token", "2 tokens"} {
		if got := text.Count(n, "token"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACutFallsBetweenCharacters(t *testing.T) {
	for characters, want := range [][2]string{{"", "é日x"}, {"é", "日x"}, {"é日", "x"}, {"é日x", ""}, {"é日x", ""}} {
		if head, rest := text.CutAfter("é日x", characters); [2]string{head, rest} != want {
			t.Errorf("after %d: got %q and %q, want %q", characters, head, rest, want)
		}
	}
}

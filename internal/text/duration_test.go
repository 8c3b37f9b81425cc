package text_test

import (
	"testing"

	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/units"
)

func TestADurationReadsAsItWasConfigured(t *testing.T) {
	for _, want := range []string{"1.5s", "90s", "90m", "1h", "24h", "36h", "2d"} {
		d, err := units.ParseDuration(want)
		if got := text.Duration(d); err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}

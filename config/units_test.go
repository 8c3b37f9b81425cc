package config

import (
	"math/big"
	"strings"
	"testing"
	"time"
)

func FuzzUnitsMeanWhatTheySay(f *testing.F) {
	for _, text := range []string{"90s", "1h30m", "1.5d", "0s", "106752d", "16MiB", "1025 GiB", "010", "9223372036854775808"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := ParseDuration(text); err == nil {
			want, err := time.ParseDuration(text)
			rounding := time.Duration(len(text)) * (1 + got>>50)
			if got <= 0 || !strings.Contains(text, "d") && (err != nil || (got-want).Abs() > rounding) {
				t.Errorf("%q is %v, and to Go %v, %v", text, got, want, err)
			}
		}
		if got, err := parseSize(text); err == nil {
			digits := strings.TrimRight(text, " KMGiB")
			unit := map[string]int64{"": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}[strings.TrimSpace(text[len(digits):])]
			if want, ok := new(big.Int).SetString(digits, 10); !ok || got <= 0 || want.Mul(want, big.NewInt(unit)).Cmp(big.NewInt(got)) != 0 {
				t.Errorf("%q is %d bytes", text, got)
			}
		}
		if got, err := parseNumber(text); err == nil && (got <= 0 || big.NewInt(got).String() != text) {
			t.Errorf("%q is %d", text, got)
		}
	})
}

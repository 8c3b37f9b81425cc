package units

import (
	"math/big"
	"strings"
	"testing"
	"time"
)

func TestDurationsAndSizes(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "30d": 720 * time.Hour, "1.5d": 36 * time.Hour, "0.1s": 100 * time.Millisecond,
		"": 0, "30": 0, "0s": 0, "-1h": 0, "5ms": 0, "1w": 0, "1M": 0, "1 h": 0, "999999d": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]int64{
		"512": 512, "4KiB": 4 << 10, "16 MiB": 16 << 20, "2GiB": 2 << 30,
		"0": 0, "16MB": 0, "1.5MiB": 0, "-1": 0, "9999999999GiB": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseSize(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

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
		if got, err := ParseSize(text); err == nil {
			digits := strings.TrimRight(text, " KMGiB")
			unit := map[string]int64{"": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}[strings.TrimSpace(text[len(digits):])]
			if want, ok := new(big.Int).SetString(digits, 10); !ok || got <= 0 || want.Mul(want, big.NewInt(unit)).Cmp(big.NewInt(got)) != 0 {
				t.Errorf("%q is %d bytes", text, got)
			}
		}
		if got, err := ParseNumber(text); err == nil && (got <= 0 || big.NewInt(got).String() != text) {
			t.Errorf("%q is %d", text, got)
		}
	})
}

// Package units reads the durations, sizes and numbers that an operator writes.
//
// Each is above zero and never overflows. An error gives the remedy without
// quoting the text, which may be a misplaced secret.
package units

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"time"
)

// DurationSyntax and SizeSyntax are also the patterns in the JSON Schema.
var (
	DurationSyntax = regexp.MustCompile(`^(\d+(\.\d+)?[smhd])+$`)
	durationPart   = regexp.MustCompile(`([\d.]+)([smhd])`)
	SizeSyntax     = regexp.MustCompile(`^([1-9]\d*) ?(B|KiB|MiB|GiB)?$`)
	numberSyntax   = regexp.MustCompile(`^[1-9]\d*$`)
)

// ParseDuration reads a duration above zero in s, m, h and d, such as "30d" or
// "1h30m".
func ParseDuration(text string) (time.Duration, error) {
	if !DurationSyntax.MatchString(text) {
		return 0, errors.New("not a duration; write a number with s, m, h or d, such as 90s, 1h30m or 30d")
	}
	lengths := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	var total float64
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		count, err := strconv.ParseFloat(part[1], 64)
		total += count * float64(lengths[part[2]])
		if err != nil || total >= math.MaxInt64 {
			return 0, errors.New("the duration is too long; write one under 290 years")
		}
	}
	if total < 1 {
		return 0, errors.New("the duration is zero; write a longer one, such as 1s")
	}
	return time.Duration(math.Round(total)), nil
}

// ParseSize reads a number of bytes, such as "16MiB".
func ParseSize(text string) (int64, error) {
	parts := SizeSyntax.FindStringSubmatch(text)
	if parts == nil {
		return 0, errors.New("not a size; write a whole number above zero of bytes, KiB, MiB or GiB, such as 16MiB")
	}
	const largest = 1 << 40
	shift := map[string]int{"KiB": 10, "MiB": 20, "GiB": 30}[parts[2]]
	count, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil || count > largest>>shift {
		return 0, errors.New("the size is too large; write at most 1024GiB")
	}
	return count << shift, nil
}

// ParseNumber refuses a leading zero, which some YAML tools read as octal.
func ParseNumber(text string) (int64, error) {
	if !numberSyntax.MatchString(text) {
		return 0, errors.New("not a whole number above zero; write plain digits with no leading zero, such as 1000")
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("the number is too large; write a smaller one")
	}
	return number, nil
}

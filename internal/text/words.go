package text

import (
	"fmt"
	"time"
)

// Count gives "1 token" and "2 tokens".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// CutAfter splits s after that many characters.
func CutAfter(s string, characters int) (head, rest string) {
	for at := range s {
		if characters == 0 {
			return s[:at], s[at:]
		}
		characters--
	}
	return s, ""
}

// Shorten cuts s after that many characters, and marks the cut.
func Shorten(s string, characters int) string {
	if head, rest := CutAfter(s, characters); rest != "" {
		return head + "…"
	}
	return s
}

// Duration writes a duration as the configuration does, in its largest whole unit. One day is "24h".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d%day == 0 && d != day:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d%time.Second == 0:
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return d.String()
}

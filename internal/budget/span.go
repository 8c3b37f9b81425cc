package budget

import (
	"fmt"
	"time"
)

// Span writes a duration as the configuration does, in its largest whole unit. One day is "24h".
func Span(d time.Duration) string {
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

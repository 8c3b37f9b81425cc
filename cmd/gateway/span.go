package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/text/units"
)

// timeLayouts are the ways to write a time, each with the length of the stretch that it names.
var timeLayouts = []struct {
	layout string
	end    func(time.Time) time.Time
}{
	{time.DateOnly, func(t time.Time) time.Time { return t.AddDate(0, 0, 1) }},
	{"2006-01-02T15:04", after(time.Minute)},
	{"2006-01-02T15:04Z07:00", after(time.Minute)},
	{"2006-01-02T15:04:05", after(time.Second)},
	{time.RFC3339, after(time.Second)},
}

func after(d time.Duration) func(time.Time) time.Time {
	return func(t time.Time) time.Time { return t.Truncate(d).Add(d) }
}

// readTime reads a flag that holds a time, or a duration before now. A date lasts all day, so it has an end too.
// Without a value both are zero, which leaves nothing out.
func readTime(flag, value string, now time.Time) (start, end time.Time, err error) {
	if value == "" {
		return start, end, nil
	}
	value = strings.TrimSpace(value)
	for _, form := range timeLayouts {
		if t, err := time.ParseInLocation(form.layout, strings.Replace(value, " ", "T", 1), now.Location()); err == nil {
			return t, form.end(t), nil
		}
	}
	ago, err := units.ParseDuration(value)
	if err != nil {
		return start, end, usagef("%s: %v, or a time such as 2030-01-31 or 2030-01-31T09:00", flag, err)
	}
	return now.Add(-ago), now.Add(-ago), nil
}

// startOfWindow reads a --since flag.
func startOfWindow(since string) (time.Time, error) {
	start, _, err := readTime("--since", since, time.Now())
	return start, err
}

// span is the flags --since and --until.
type span struct{ since, until string }

func spanFlags(cmd *cobra.Command) *span {
	s := new(span)
	cmd.Flags().StringVar(&s.since, "since", "", "only changes from this `TIME` on, such as 2030-01-31 or 2030-01-31T09:00, or of the last 1h or 7d")
	cmd.Flags().StringVar(&s.until, "until", "", "only changes up to this `TIME`; a date includes all of that day")
	return s
}

// read returns the first moment of the span, and the first one after it.
func (s *span) read(now time.Time) (start, end time.Time, err error) {
	if start, _, err = readTime("--since", s.since, now); err != nil {
		return start, end, err
	}
	if _, end, err = readTime("--until", s.until, now); err == nil && !end.IsZero() && !end.After(start) {
		err = usagef("--until %s is not later than --since %s", s.until, s.since)
	}
	return start, end, err
}

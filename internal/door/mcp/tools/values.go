package tools

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/text/nearest"
)

// unlistedStatuses are taken by some route, but /statuses shows them to nobody, or only to an editor.
var unlistedStatuses = []string{"draft", "pending", "future", "private", "trash", "any", "inherit", "auto-draft"}

// checkStatuses refuses a misspelt status, which would be judged as publishing. One that
// resembles none is left to the site, since a plugin can register a status without showing it.
func checkStatuses(site *ceilingmap.Map, joined string) error {
	known := slices.Concat(site.Statuses(), []string{"publish"}, unlistedStatuses)
	for status := range strings.FieldsSeq(strings.ReplaceAll(joined, ",", " ")) {
		if near, ok := nearest.Name(status, known); ok && !slices.Contains(known, status) {
			return invalid("Unknown status %.60q. Did you mean %q?", status, near)
		}
	}
	return nil
}

// restTime is what rest_parse_date takes.
var restTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)?$`)

// checkTime shows the form of a time, where WordPress says only "Invalid date".
func checkTime(argument, text string) error {
	if text != "" && !restTime.MatchString(text) {
		return invalid("The argument %q must be a day and a time, such as 2030-01-31T09:00:00, but it is %.60q.", argument, text)
	}
	return nil
}

// orMidnight turns a day into its start, and leaves all else alone.
func orMidnight(text string) string {
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return text + "T00:00:00"
	}
	return text
}

package approval

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/site"
)

// Tally is the dependents of a deletion, as the site lists them at one moment.
type Tally struct {
	// Lines has a sentence for each group that is not empty.
	Lines []string
	// Lost counts the objects that the deletion takes off the site.
	Lost int
}

// Count asks the site for each group. A group that the site's user may not list is said to be uncounted.
func Count(ctx context.Context, client *site.Client, groups []ceilingmap.Group) (tally Tally, err error) {
	for _, group := range groups {
		reply, err := client.Forward(ctx, group.List, false)
		if err != nil {
			return Tally{}, err
		}
		if fault := reply.LookupFault(); fault != nil {
			return Tally{}, fault
		}
		total, err := strconv.Atoi(reply.Header.Get("X-WP-Total"))
		switch {
		case err != nil || reply.Status != http.StatusOK:
			tally.Lines = append(tally.Lines, group.Label+": the site would not say how many.")
		case total > 0:
			tally.Lines = append(tally.Lines, fmt.Sprintf("%s: %d%s.", group.Label, total, names(reply, total)))
			if group.Lost {
				tally.Lost += total
			}
		}
	}
	return tally, nil
}

// names quotes the titles in a list as Go does, so that none can pass for a sentence of ours.
func names(list *site.Reply, total int) string {
	var quoted []string
	for row := range rawjson.Elements(list.Body) {
		if name := cmp.Or(rawjson.String(rawjson.At(row, "title", "raw")), rawjson.String(rawjson.At(row, "name"))); name != "" {
			quoted = append(quoted, strconv.Quote(text.Shorten(name, 80)))
		}
	}
	if len(quoted) == 0 {
		return ""
	}
	if more := total - len(quoted); more > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", more))
	}
	return " (" + strings.Join(quoted, ", ") + ")"
}

package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"

	"github.com/go-json-experiment/json/jsontext"
)

// siteTime tells a model the date, which it has no other way to know.
func siteTime(site *ceilingmap.Map) string {
	now := time.Now().In(site.Zone())
	return fmt.Sprintf("%s (%s) in %s", now.Format(wprest.DateLayout), now.Weekday(), now.Location())
}

// listDated is list, with the site's time.
func (p Paging) listDated(ctx context.Context, gateway Gateway, call *wprest.Call, visible bool, show func(jsontext.Value) jsontext.Value) (any, error) {
	page, err := p.list(ctx, gateway, call, visible, show)
	if err != nil {
		return nil, err
	}
	page.SiteTime = siteTime(gateway.Site())
	return page, nil
}

// dateOf returns the time that a write gives a post, in the site's zone. It is zero if the write gives none.
func dateOf(site *ceilingmap.Map, write *wprest.Call) (time.Time, error) {
	zone := site.Zone()
	date := rawjson.String(write.Params["date"])
	if date == "" {
		return time.Time{}, nil
	}
	date = strings.NewReplacer(" ", "T", "t", "T").Replace(date)
	for _, offset := range []string{"Z07:00", "Z07"} {
		if when, err := time.Parse(wprest.DateLayout+offset, date); err == nil {
			return when.In(zone), nil
		}
	}
	when, err := time.ParseInLocation(wprest.DateLayout, date, zone)
	if err != nil {
		return when, invalid(`The "date" %.60s is not in the calendar.`, date)
	} else if !strings.HasPrefix(date, when.Format(wprest.DateLayout)) {
		return when, invalid(`The "date" %.60s does not exist in %s, whose clocks skip that time. Choose an earlier or a later one.`, date, zone)
	}
	return when, nil
}

// isDue follows wp_insert_post, which publishes a scheduled post that is less than a minute away.
func isDue(when time.Time) bool { return !when.IsZero() && time.Until(when) < time.Minute }

// checkDates refuses a write that would publish a post which it means to schedule, and respells a date that WordPress would drop.
// The writes are on posts of one type, by id, with 0 for a new one.
func checkDates(ctx context.Context, gateway Gateway, typ ceilingmap.PostType, writes map[int64]*wprest.Call) error {
	site := gateway.Site()
	dates := map[int64]time.Time{}
	for _, id := range slices.Sorted(maps.Keys(writes)) {
		if when, err := dateOf(site, writes[id]); err != nil {
			return aboutPost(id, err)
		} else if !when.IsZero() && typ.Name != attachment {
			dates[id] = when
		}
	}
	ids := slices.Sorted(maps.Keys(dates))
	existing := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return id == 0 })
	stored, err := rowsByID(ctx, gateway, get(typ.Route, "_fields", "id,status,date,date_gmt").With(anyStatus(site, typ)), existing)
	if err != nil {
		return err
	}
	for _, id := range ids {
		write, when, was := writes[id], dates[id], rawjson.Members(stored[id])
		status := rawjson.String(was.Get("status"))
		if isDue(when) && cmp.Or(rawjson.String(write.Params["status"]), status) == "future" {
			return aboutPost(id, invalid(`The "date" %s has passed or is about to, so the post would be published at once. It is now %s. `+
				`Choose a later date, or to publish now, send the status publish.`, when.Format(wprest.DateLayout), siteTime(site)))
		}
		// prepare_item_for_database ignores a date that equals the stored one. If that is a draft's floating date,
		// wp_update_post then puts the present in its place. The same time in UTC is not ignored.
		if (status == "draft" || status == "pending") && rawjson.String(was.Get("date")) == when.Format(wprest.DateLayout) {
			delete(write.Params, "date")
			write.Params["date_gmt"] = was.Get("date_gmt")
		}
	}
	return nil
}

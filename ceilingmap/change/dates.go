package change

import (
	"strings"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// sentDate follows rest_get_date_with_gmt. isSent is false if the call sends no date.
func (w *write) sentDate() (when time.Time, isSent bool, doubt Value) {
	name := "date"
	if wprest.IsEmpty(w.sent(name)) {
		name = "date_gmt"
	}
	if wprest.IsEmpty(w.sent(name)) {
		return when, false, doubt
	}
	if w.site.Zone == nil {
		return when, true, unknown("the site does not name its time zone")
	}
	text := strings.NewReplacer(" ", "T", "t", "T").Replace(rawjson.String(w.sent(name)))
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z07"} {
		if when, err := time.Parse(layout, text); err == nil {
			return when.Truncate(time.Second), true, doubt
		}
	}
	zone := w.site.Zone
	if name == "date_gmt" {
		zone = time.UTC
	}
	when, err := time.ParseInLocation(wprest.DateLayout, text, zone)
	if err != nil || when.Year() < 1970 {
		return when, true, unknown("it is not sent as a date such as 2030-01-31T09:00:00")
	}
	shows := func(t time.Time) bool { return strings.HasPrefix(text, t.Format(wprest.DateLayout)) }
	if !shows(when) || shows(when.Add(time.Hour)) || shows(when.Add(-time.Hour)) {
		return when, true, unknown(`the clocks change at that time, so send "date_gmt" alone`)
	}
	return when.Truncate(time.Second), true, doubt
}

// resetsDate is true for a post's date that is sent as null, which stands for the time of the save.
func (w *write) resetsDate() bool {
	return w.Kind != Comment && (w.Params["date"].Kind() == 'n' || w.Params["date_gmt"].Kind() == 'n')
}

var atSave = unknown(`it will be the time of the save, unless the call sends "date"`)

func (w *write) date(name string) Value {
	when, isSent, doubt := w.sentDate()
	switch {
	case w.resetsDate():
		return atSave.asked(rawjson.Quote(""))
	case doubt.Unknown != "":
		return doubt
	case !isSent && w.before == nil:
		return atSave
	case isSent && name == "date_gmt":
		when = when.UTC()
	case isSent:
		when = when.In(w.site.Zone)
	}
	value := known(when.Format(wprest.DateLayout))
	if w.before == nil {
		return value
	}
	if isSent {
		// prepare_item_for_database passes over a date that is the stored one.
		stored := w.before.Field("date")
		if stored.JSON == nil {
			return stored.doubt()
		}
		if w.Kind == Comment || wprest.IsEmpty(w.sent("date")) || stored.text() != when.In(w.site.Zone).Format(wprest.DateLayout) {
			return value
		}
	}
	if w.Kind == Comment && name == "date_gmt" {
		return w.unasked(name, w.commentDateInGMT())
	}
	if w.mayFloat() {
		return w.unasked(name, atSave)
	}
	return w.before.Field(name)
}

// commentDateInGMT follows wp_update_comment, which works it out afresh, in the time zone that the site has now.
func (w *write) commentDateInGMT() Value {
	stored := w.before.Field("date_gmt")
	when, err := time.Parse(wprest.DateLayout, stored.text())
	if err == nil && w.site.Zone != nil && when.In(w.site.Zone).Format(wprest.DateLayout) == w.before.Field("date").text() {
		return stored
	}
	return unknown("WordPress works it out when it saves")
}

// mayFloat reports whether the post may be a draft without a date of its own, which each save moves. REST does not say.
func (w *write) mayFloat() bool {
	if w.Kind != Post {
		return false
	}
	status := w.before.Field("status")
	date, err := time.Parse(wprest.DateLayout, w.before.Field("date_gmt").text())
	return status.JSON == nil || isDraft(status.text()) && (err != nil || date.Before(w.site.Now.Add(dueSoon)))
}

// wp_insert_post publishes what is due within a minute. Around that mark, the site's clock and the time of the save decide.
const (
	dueNow  = 30 * time.Second
	dueSoon = 2 * time.Minute
)

func (w *write) postStatus() Value {
	status := w.askedStatus()
	if status.text() != "publish" && status.text() != "future" {
		return status
	}
	when, isSent, doubt := w.sentDate()
	switch {
	case w.resetsDate(), !isSent && w.before == nil:
		return known("publish")
	case doubt.Unknown != "":
		return doubt
	case !isSent:
		stored := w.before.Field("date_gmt")
		if stored.Unknown == atSave.Unknown {
			return known("publish") // An earlier item of the batch has left the date in the past.
		}
		var err error
		if when, err = time.Parse(wprest.DateLayout, stored.text()); err != nil {
			return stored.doubt()
		}
	}
	switch wait := when.Sub(w.site.Now); {
	case wait <= dueNow:
		return known("publish")
	case wait >= dueSoon:
		return known("future")
	}
	return unknown("the post is due in about a minute, so it may be published or scheduled; send an earlier or a later date")
}

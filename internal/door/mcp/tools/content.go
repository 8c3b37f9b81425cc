package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

const scheduledSummary = "id,type,title,author,date,date_gmt"

func (families) Content() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "content.gaps", Title: "Find gaps in content", Needs: hasPostTypes,
			Description: "Finds posts that need work: no_image (no featured image), no_excerpt (none written), short_title, or stale (long unchanged). " +
				"Excerpts can be checked only on posts that you may edit. " + scanBound,
		}, findGaps),
		define(Tool{
			Name: "content.scheduled", Title: "List scheduled posts",
			Description: "Lists the posts that are scheduled for publication and that you may read, soonest first. " +
				"overdue marks one whose time has passed without WordPress publishing it.",
			Needs: func(site *ceilingmap.Map) [][]string {
				var capabilities []string
				for _, t := range editorialTypes(site) {
					capabilities = append(capabilities, t.ListUnpublished)
				}
				return anyOf(capabilities)
			},
		}, listScheduled),
	}
}

type scheduleQuery struct {
	Type string `json:"type,omitzero" default:"post" jsonschema:"The post type: post, page or a custom type."`
	Paging
}

func listScheduled(ctx context.Context, gateway Gateway, q scheduleQuery) (any, error) {
	typ, err := postTypeNamed(gateway.Site(), q.Type)
	if err != nil {
		return nil, err
	}
	return q.listDated(ctx, gateway, scheduledPosts(typ), someMayBeHidden, showScheduled)
}

func scheduledPosts(typ ceilingmap.PostType) *wprest.Call {
	return get(typ.Route, "_fields", scheduledSummary, "status", "future", "orderby", "date", "order", "asc")
}

func showScheduled(row jsontext.Value) jsontext.Value {
	shown := pick(row, scheduledSummary)
	if isBefore(shown.Get("date_gmt"), time.Now()) {
		shown = with(shown, "overdue", jsontext.Value("true"))
	}
	return shown.Value()
}

// isBefore reports whether a _gmt field holds a time, and one before the limit.
func isBefore(gmt jsontext.Value, limit time.Time) bool {
	when, err := time.Parse(wprest.DateLayout, rawjson.String(gmt))
	return err == nil && when.Before(limit)
}

type gapQuery struct {
	Type           string   `json:"type,omitzero" default:"post" jsonschema:"The post type: post, page or a custom type."`
	Status         string   `json:"status,omitzero" jsonschema:"The status of the posts to check, as for post-list: publish unless given."`
	Gaps           []string `json:"gaps,omitzero" enum:"no_image no_excerpt short_title stale" jsonschema:"The gaps to look for: all unless given."`
	MinTitleLength int      `json:"min_title_length,omitzero" default:"20" min:"1" max:"200" jsonschema:"A title with fewer characters is short."`
	StaleDays      int      `json:"stale_days,omitzero" default:"365" min:"1" max:"36500" jsonschema:"A post that is unchanged for more days is stale."`
	Scanning
}

func (q gapQuery) wants(gap string) bool { return len(q.Gaps) == 0 || slices.Contains(q.Gaps, gap) }

func findGaps(ctx context.Context, gateway Gateway, q gapQuery) (any, error) {
	typ, err := postTypeNamed(gateway.Site(), q.Type)
	if err != nil {
		return nil, err
	}
	if err := checkStatuses(gateway.Site(), q.Status); err != nil {
		return nil, err
	}
	// The type may have no excerpts at all.
	checksExcerpts := q.wants("no_excerpt") && checkDeclared(gateway.Site(), get(typ.Route, "excerpt", "-"), typ.Name) == nil
	list := get(typ.Route, "_fields", "id,title,link,modified_gmt,featured_media", "status", q.Status, "orderby", "id", "order", "asc")
	var report findings
	unchecked := 0
	report.progress, err = q.scan(ctx, gateway, list, maxScanPages, func(rows []jsontext.Value) (_ bool, err error) {
		var excerpts map[int64]string
		if checksExcerpts {
			if excerpts, err = storedExcerpts(ctx, gateway, list, rows); err != nil {
				return false, err
			}
			unchecked += len(rows) - len(excerpts)
		}
		for _, row := range rows {
			if gaps := q.gapsOf(row, excerpts); len(gaps) > 0 {
				report.Items = append(report.Items, with(pick(row, "id,title,link,modified_gmt"), "gaps", must(json.Marshal(gaps))).Value())
			}
		}
		return len(report.Items) >= enoughFound, nil
	})
	if unchecked > 0 {
		report.NotChecked = fmt.Sprintf("no_excerpt was not checked on %d of the posts: only someone who may edit a post can tell a written excerpt from a generated one.", unchecked)
	}
	return report, err
}

func (q gapQuery) gapsOf(row jsontext.Value, excerpts map[int64]string) []string {
	fields := rawjson.Members(row)
	excerpt, known := excerpts[rawjson.Int(fields.Get("id"))]
	var gaps []string
	note := func(gap string, has bool) {
		if has && q.wants(gap) {
			gaps = append(gaps, gap)
		}
	}
	note("no_image", string(fields.Get("featured_media")) == "0")
	note("no_excerpt", known && excerpt == "")
	note("short_title", fields.Get("title") != nil && utf8.RuneCountInString(textOf(fields.Get("title"))) < q.MinTitleLength)
	note("stale", isBefore(fields.Get("modified_gmt"), time.Now().AddDate(0, 0, -q.StaleDays)))
	return gaps
}

// storedExcerpts reads the excerpts of those rows that the agent may edit. It is a call
// of its own because a list with context=edit leaves out all other posts.
func storedExcerpts(ctx context.Context, gateway Gateway, list *wprest.Call, rows []jsontext.Value) (map[int64]string, error) {
	var ids []int64
	for _, row := range rows {
		ids = append(ids, idOf(row))
	}
	editable, err := rowsByID(ctx, gateway, inEditContext(list).With(wprest.Texts("_fields", "id,excerpt")), ids)
	excerpts := map[int64]string{}
	for id, row := range editable {
		if raw := rawjson.At(row, "excerpt", "raw"); raw != nil {
			excerpts[id] = strings.TrimSpace(rawjson.String(raw))
		}
	}
	return excerpts, err
}

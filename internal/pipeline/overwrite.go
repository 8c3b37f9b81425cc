package pipeline

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// reportOverwrite follows a write whose content was checked against the stored one. WordPress has no
// conditional update, so someone may still have saved in between. The caller and the journal are told of that.
func (a *aftermath) reportOverwrite(ctx context.Context, it item, o outcome, c *change) {
	if a.guard == nil && a.accepted == nil || !it.call.Params.Has("content") || it.object == nil {
		return
	}
	before := a.objects.found[it.object.Route]
	// The revisions that a batch's other items made would count as someone else's.
	if before == nil || len(a.objects.writesTo(it.object.Route, 0)) > 1 {
		return
	}
	after := it.object.Read(o.raw, time.Now())
	if after == nil || after.Fields["content"] == nil {
		after = &snapshot.Snapshot{Fields: snapshot.Flatten(it.call.Params)}
	}
	revision := a.objects.overwrittenRevision(ctx, it.object.Route, before, after)
	if revision == 0 {
		return
	}
	warning := fmt.Sprintf("Someone else saved the post while this write was on its way, and the write has replaced their text. "+
		"Revision %d holds it: a person should compare the two.", revision)
	if c != nil {
		c.Caveat = strings.TrimSpace(warning + " " + c.Caveat)
	}
	if !a.isBatch && o.reply.JSON {
		o.reply.Body = append(rawjson.Members(o.reply.Body), rawjson.Member{Name: "overwrote", Value: rawjson.Quote(warning)}).Value()
	}
}

// overwrittenRevision returns the last revision with other content that was saved between two snapshots, or 0.
func (o *objects) overwrittenRevision(ctx context.Context, route string, before, after *snapshot.Snapshot) (overwritten int64) {
	known := latestRevision(before)
	if rawjson.At(before.Links, "version-history") == nil || latestRevision(after) == known+1 {
		return 0
	}
	read := func(route, fields string) jsontext.Value {
		params := wprest.Params{"context": rawjson.Quote("edit"), "per_page": rawjson.Quote("20"), "_fields": rawjson.Quote(fields)}
		if status, body, err := o.Look(ctx, &wprest.Call{Method: http.MethodGet, Route: route, Params: params}); err == nil && status == http.StatusOK {
			return body
		}
		return nil
	}
	var since []int64
	for revision := range rawjson.Elements(read(route+"/revisions", "id,slug")) {
		if id := rawjson.Int(rawjson.At(revision, "id")); id > known && !strings.Contains(rawjson.String(rawjson.At(revision, "slug")), "-autosave") {
			since = append(since, id)
		}
	}
	slices.Sort(since)
	// The last one is the write's own, or later still.
	for _, id := range slices.Backward(since[:max(len(since)-1, 0)]) {
		// Older releases show a revision's content only by rendering it. There, any save in between counts.
		content := rawjson.At(read(fmt.Sprint(route, "/revisions/", id), "content.raw"), "content", "raw")
		switch text := rawjson.String(content); {
		case content != nil && text == after.Text("content"):
			overwritten = 0 // This one is the write's own.
		case content != nil && text == before.Text("content"):
			return overwritten // Older ones are listed too, if the latest revision was a reused autosave.
		case overwritten == 0:
			overwritten = id
		}
	}
	return overwritten
}

func latestRevision(post *snapshot.Snapshot) int64 {
	for link := range rawjson.Elements(rawjson.At(post.Links, "predecessor-version")) {
		return rawjson.Int(rawjson.At(link, "id"))
	}
	return 0
}

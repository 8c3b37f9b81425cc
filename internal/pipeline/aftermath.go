package pipeline

import (
	"context"
	"errors"
	"net/http"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
)

// accountForWrites gives back the budget of each write that surely failed, and journals what the others left.
func (p *Pipeline) accountForWrites(ctx context.Context, f *findings) {
	if f.judgement == nil || !f.writes() {
		return
	}
	after := &aftermath{resolution: f.judgement.resolution, read: map[string]*snapshot.Snapshot{}}
	after.reportDropped(f.answer)
	for i, it := range after.items {
		o, spend, c := new(outcome), at(f.spends, i), at(f.changes, i)
		if f.answer != nil {
			o = &f.answer.outcomes[i]
		}
		if o.effect == site.Ran {
			after.reportOverwrite(ctx, it, *o, c)
		}
		if o.effect == site.NotRun && c != nil && after.leftTrace(ctx, it, *o) {
			o.effect = site.MayHaveRun
			if !after.isBatch {
				WarnOfUnknown(o.reply)
			}
		}
		var err error
		if spend != "" && o.effect < site.Ran {
			err = p.Controls.State.Store.Refund(ctx, spend)
		}
		if c != nil {
			err = errors.Join(err, p.completeChange(ctx, after, i, c, *o))
		}
		if err != nil {
			p.Log.Error("a write's budget or change could not be settled", "request_id", f.request.ID, "cause", err)
		}
	}
}

// at returns an item's part of what a step found, or zero if the step found nothing.
func at[T any](byItem []T, i int) (part T) {
	if byItem != nil {
		part = byItem[i]
	}
	return part
}

// aftermath is a request whose writes the site has answered, or has failed to.
type aftermath struct {
	*resolution
	// read holds the objects that have been read since, by route. One read serves every item of a batch.
	read map[string]*snapshot.Snapshot
}

// object returns an object as the request has left it, or nil if it cannot be read.
func (a *aftermath) object(ctx context.Context, object snapshot.Subject) *snapshot.Snapshot {
	if _, ok := a.read[object.Route]; !ok {
		now, _ := a.objects.now(ctx, object)
		a.read[object.Route] = now.Abridged(a.objects.sentFields(object.Route, 0)...)
	}
	return a.read[object.Route]
}

// leftTrace looks whether a write that seems refused has been saved all the same. In doubt it has.
func (a *aftermath) leftTrace(ctx context.Context, it item, o outcome) bool {
	object := it.object
	if o.reply == nil || object == nil || object.Kind == "" || o.invalidArguments(it.call) || o.errorCode() == "rest_batch_not_allowed" {
		return false
	}
	if object.Creates {
		return a.mayHaveCreated(ctx, it, o)
	}
	before := a.objects.found[object.Route]
	return before != nil && !snapshot.Untouched(before, a.object(ctx, *object))
}

// mayHaveCreated looks among the newest objects for one with the text that the call sent.
func (a *aftermath) mayHaveCreated(ctx context.Context, it item, o outcome) bool {
	object, code := it.object, o.errorCode()
	if object.Kind == ceilingmap.Comment && code == "comment_duplicate" {
		return false // The same comment is bound to be there.
	}
	status, newest, err := a.objects.Look(ctx, a.session.Newest(object.Target))
	if err != nil || status != http.StatusOK {
		// A user who may neither list nor create them has created none.
		return err != nil || status != o.status
	}
	for row := range rawjson.Elements(newest) {
		isClash := code == "term_exists" && rawjson.Int(rawjson.At(row, "id")) == rawjson.Int(rawjson.At(o.raw, "data", "term_id"))
		if !isClash && object.MayBeMadeBy(it.call, a.session.UserID, row) {
			return true
		}
	}
	return false
}

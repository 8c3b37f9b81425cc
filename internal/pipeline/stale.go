package pipeline

import (
	"context"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file carries a person's decision on an edit over the changes to its post that do not bear on it.

const passageChanged = "The object has been changed since the preview, and a passage that the call replaces no longer fits as it did."

// amendAgain gives an accepted amendment the content that its edits make of the post as it is now. The post must be locked.
func amendAgain(ctx context.Context, v *view, s *submission) error {
	if s.accepted == nil || s.accepted.held.Amendment == nil {
		return nil
	}
	stored, found, err := v.storedContent(ctx, s.call.Route)
	if !found {
		return err // The later steps say why the post is out of reach.
	}
	a := amendmentOf(s.call, s.accepted.held.Amendment.Edits)
	content, digest, err := passage.Fit(stored, a.Edits)
	if err != nil {
		return refuse(enforce.ObjectChanged, passageChanged)
	}
	a.Digest, s.call.Params["content"] = digest, rawjson.Quote(content)
	request := *s.Request
	request.amendment, request.guard = a, stillHolds(stored)
	s.Request = &request
	return nil
}

// whyObjectChanged says how the objects, as they are stored now, differ in a way that bears on a held call, or "".
func (j *judgement) whyObjectChanged(a *approval.Approval, then *approval.Held, stored []*snapshot.Snapshot) string {
	const changed = "The object has been changed since the preview."
	if slices.EqualFunc(then.Stored, stored, snapshot.Untouched) {
		return ""
	}
	if len(then.Stored) != 1 || j.isBatch || then.Stored[0] == nil || stored[0] == nil || then.Preview.MayPublish() || !j.onlyEdits(stored[0]) {
		return changed
	}
	if now := j.ruling.Calls[0]; now.Policy != "" && now.Message != a.Why {
		return "The object has been changed since the preview, and the call now needs approval for another reason. " + now.Message
	}
	sent := snapshot.Flatten(j.call.Params)
	if then.Amendment != nil && j.amendment != nil {
		if !then.Amendment.Digest.Matches(j.amendment.Digest) {
			return passageChanged
		}
		delete(sent, "content")
	}
	for name := range sent {
		if !then.Stored[0].Same(stored[0], name) && name != "_fields" {
			return changed
		}
	}
	// These decide who reads the edit.
	if others := then.Stored[0].Changed(stored[0]); slices.Contains(others, "status") || slices.Contains(others, "password") {
		return changed
	}
	return ""
}

// onlyEdits reports whether a person could judge the call without the rest of its post. They cannot
// if it puts the post out, hands it to a plugin, or adds markup whose effect depends on the text around it.
func (j *judgement) onlyEdits(stored *snapshot.Snapshot) bool {
	it := j.items[0]
	w := it.write()
	updates := w.Subject.Kind == ceilingmap.Post && it.call.Route == w.Subject.Route && it.call.Method != http.MethodDelete
	release := w.Release(stored, time.Now())
	addsMarkup := slices.Contains(j.ruling.Calls[0].Capabilities, "unfiltered_html") && !j.subject.CanAlone("unfiltered_html")
	return updates && (release == "" || release == stored.Text("status")) && !it.requirement.Opaque && !addsMarkup
}

// meaningToKeep is what a held call's rejection is found by. An amendment's leaves the content open, since other edits change that.
func (p *Pipeline) meaningToKeep(r *resolution) repeat.Meaning {
	if r.amendment != nil {
		return p.meaningOfAnyContent(r.view, r.items[0])
	}
	return p.meaningOf(r.view, r.items...)
}

func (p *Pipeline) meaningOfAnyContent(v *view, it item) repeat.Meaning {
	it.call = it.call.With(wprest.Params{"content": nil})
	meaning := p.meaningOf(v, it)
	meaning.ID = "amendment " + meaning.ID
	return meaning
}

// refuseRejectedEdits refuses a write whose content is what edits that a person has rejected make of the post as it is now.
func (p *Pipeline) refuseRejectedEdits(ctx context.Context, r *resolution, it item) error {
	if it.object == nil || it.object.Kind != ceilingmap.Post || it.object.Creates || !it.call.Params.Has("content") {
		return nil
	}
	return p.refuseIfRejected(ctx, r, p.meaningOfAnyContent(r.view, it), func(held *approval.Held) (bool, error) {
		stored, err := r.objects.wholeBefore(ctx, it)
		if err != nil || held.Amendment == nil {
			return false, err
		}
		content, misfit := passage.Apply(stored.Text("content"), held.Amendment.Edits)
		return misfit == nil && content == rawjson.String(snapshot.Flatten(it.call.Params)["content"]), nil
	})
}

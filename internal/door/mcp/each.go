package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file runs a tool on many objects, and words what became of each.

// The outcomes of an object.
const (
	done       = "done"
	held       = "held"
	refused    = "refused"
	failed     = "failed"
	unknown    = "unknown"
	notReached = "not_reached"
)

// entry says what became of one object.
type entry struct {
	tools.Object
	Outcome string `json:"outcome"`
	// Earlier marks what an earlier call has done.
	Earlier bool           `json:"earlier,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Cause   string         `json:"cause,omitzero"`
	// Approval is set only if the object waits under another approval than the answer's.
	Approval string `json:"approval,omitzero"`

	failure *Failure
}

func (b *toolbox) Each(ctx context.Context, summary string, objects []tools.Object, do func(context.Context, int) (any, error)) (any, error) {
	if err := checkObjects(objects); err != nil {
		return nil, err
	}
	set, err := b.OpenSet(ctx, summary, objects)
	if err != nil {
		return nil, err
	}
	claim := inflight.From(ctx)
	kept, stopped := claim.Held(), false
	entries := make([]entry, len(objects))
	for i, object := range objects {
		e := &entries[i]
		e.Object, e.Outcome = object, notReached
		if stopped || ctx.Err() != nil {
			continue
		}
		set.TurnTo(object)
		b.lastReplayed = false
		if result, err := do(ctx, i); err != nil {
			e.fail(failureIn(ctx, set, err))
			stopped = e.failure.affectsAll
		} else {
			e.succeed(result, b.lastReplayed)
		}
		kept += int64(len(e.Result) + len(e.Cause))
		claim.Keep(kept) // The object's texts are no longer needed.
	}
	approval, lost := set.Close(ctx)
	for i := range entries {
		if e := &entries[i]; lost != nil && e.Outcome == held && e.failure.approval.ID == set.ID {
			e.fail(failureOf(lost))
		}
	}
	b.lastReplayed = len(entries) > 0 && !slices.ContainsFunc(entries, func(e entry) bool { return !e.Earlier })
	return answerOf(entries, approval)
}

func checkObjects(objects []tools.Object) error {
	if len(objects) > tools.MostObjects {
		return wprest.Refuse(wprest.ErrInvalid, "One call changes at most %d objects, and this one names %d.", tools.MostObjects, len(objects))
	}
	for i, object := range objects {
		if slices.Contains(objects[:i], object) {
			return wprest.Refuse(wprest.ErrInvalid, "The call names %s twice. Name each object once.", object)
		}
	}
	return nil
}

// failureIn words the error of one object. One that no call has recorded is recorded here.
func failureIn(ctx context.Context, set *pipeline.Set, err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if wordpress, ok := errors.AsType[*tools.SiteError](err); ok {
		reply := wordpress.Reply
		failure := SiteFailure(reply.Status, reply.Body, reply.Effect)
		// A 500 is WordPress's answer to many a fault of one object.
		failure.affectsAll = !reply.Replayed && (reply.Status == http.StatusTooManyRequests || reply.Status > http.StatusNotImplemented)
		return failure
	}
	if input, ok := errors.AsType[*tools.InputError](err); ok {
		err = wprest.Refuse(wprest.ErrInvalid, "%s", input.Problem)
	}
	return failureOf(set.Fail(ctx, err))
}

func (e *entry) succeed(result any, earlier bool) {
	e.Outcome, e.Earlier = done, earlier
	if result == nil {
		return
	}
	if e.Result = rawjson.Encode(result); e.Result.Kind() == '{' {
		e.Result = rawjson.Members(e.Result).Without("replayed").Value() // The answer says that once.
	}
}

func (e *entry) fail(f *Failure) {
	e.failure, e.Cause = f, f.cause
	switch {
	case f.approval != nil:
		e.Outcome = held
		if f.preliminary {
			e.Cause += " Only the reading of its stored text is held."
		}
	case f.effect == site.MayHaveRun:
		e.Outcome = unknown
	case f.refused:
		e.Outcome = refused
	default:
		e.Outcome = failed
	}
}

// answerOf is an error if something was asked, and nothing was done or held. approval is the set's, or nil.
func answerOf(entries []entry, approval *pipeline.ApprovalView) (any, error) {
	counts, firstWith := map[string]int{}, map[string]tools.Object{}
	var first *Failure
	for i := range entries {
		e := &entries[i]
		counts[e.Outcome]++
		if e.failure == nil {
			continue
		}
		first = cmp.Or(first, e.failure)
		if waits := e.failure.approval; waits != nil {
			if approval = cmp.Or(approval, waits); waits.ID != approval.ID {
				e.Approval = waits.ID
			}
		}
		// Causes that differ only in the object's id are the same.
		cause := e.Outcome + strings.ReplaceAll(e.Cause, strconv.FormatInt(e.ID, 10), "")
		if other, ok := firstWith[cause]; !ok {
			firstWith[cause] = e.Object
		} else if e.Outcome == held {
			e.Cause = ""
		} else {
			e.Cause = fmt.Sprintf("As for %s.", other)
		}
	}
	answer := rawjson.Object{{Name: "counts", Value: countsOf(counts)}, {Name: "objects", Value: rawjson.Encode(entries)}}
	if approval != nil {
		shown := pipeline.ApprovalView{ID: approval.ID, URL: approval.URL, ReviewURL: approval.ReviewURL, Status: approval.Status, ExpiresAt: approval.ExpiresAt}
		answer = append(answer, rawjson.Member{Name: "approval", Value: rawjson.Encode(shown)})
		if link := linkFirst(approval); link != "" {
			answer = slices.Insert(answer, 0, rawjson.Member{Name: "review", Value: rawjson.Quote(strings.TrimSpace(link))})
		}
	}
	if next := whatNext(entries, counts, approval); next != "" {
		answer = append(answer, rawjson.Member{Name: "next", Value: rawjson.Quote(next)})
	}
	if counts[done]+counts[held] == 0 && first != nil {
		return nil, &Failure{Code: first.Code, Text: string(answer.Value()), Detail: first.Detail}
	}
	return answer.Value(), nil
}

// countsOf always has done, and the other outcomes where they occur.
func countsOf(counts map[string]int) jsontext.Value {
	var shown rawjson.Object
	for _, outcome := range []string{done, held, refused, failed, unknown, notReached} {
		if counts[outcome] > 0 || outcome == done {
			shown = append(shown, rawjson.Member{Name: outcome, Value: rawjson.Encode(counts[outcome])})
		}
	}
	return shown.Value()
}

// whatNext tells a model what to do about the objects that are not done.
func whatNext(entries []entry, counts map[string]int, approval *pipeline.ApprovalView) string {
	var advice []string
	var final, later, prepared []string
	var wait time.Duration
	var stop string
	for _, e := range entries {
		if e.failure != nil && e.failure.affectsAll {
			stop = e.failure.cause
		}
		switch {
		case e.Outcome == held && e.failure.preliminary:
			prepared = append(prepared, e.String())
		case e.Outcome != refused && e.Outcome != failed:
		case e.failure.mayPass:
			later, wait = append(later, e.String()), max(wait, e.failure.wait)
		default:
			final = append(final, e.String())
		}
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.Earlier }) {
		advice = append(advice, "Those marked earlier were done by an earlier call, and not sent again.")
	}
	if len(prepared) > 0 {
		advice = append(advice, fmt.Sprintf("For %s, only the reading of the stored text waits as approval %s until %s. %s",
			some(prepared), approval.ID, approval.ExpiresAt.UTC().Format(time.RFC3339), adviceOnPreliminary(approval)))
		if counts[held] > len(prepared) {
			advice = append(advice, "The other held objects are changed by themselves if a person accepts.")
		}
	} else if approval != nil {
		advice = append(advice, fmt.Sprintf("The held objects have not been changed yet. They wait as approval %s until %s, and are changed by themselves if a person accepts it. %s",
			approval.ID, approval.ExpiresAt.UTC().Format(time.RFC3339), adviceOnHold(approval)))
	}
	if counts[unknown] > 0 {
		advice = append(advice, "Those marked unknown may have been changed: check the site before sending them again.")
	}
	if len(final) > 0 {
		advice = append(advice, fmt.Sprintf("Sending the same again will not help for %s.", some(final)))
	}
	if wait > 0 {
		advice = append(advice, fmt.Sprintf("Do not try %s again for %s.", some(later), wait))
	} else if len(later) > 0 {
		advice = append(advice, fmt.Sprintf("Trying %s again later may help.", some(later)))
	}
	if counts[notReached] > 0 {
		advice = append(advice, strings.TrimSpace("Those not reached are unchanged. Send them again once this has passed: "+stop))
	}
	return strings.Join(advice, " ")
}

// some names a few objects, or else the first few.
func some(objects []string) string {
	const most = 3
	if len(objects) <= most {
		return strings.Join(objects, ", ")
	}
	return fmt.Sprintf("%s and %d more like them", strings.Join(objects[:most], ", "), len(objects)-most)
}

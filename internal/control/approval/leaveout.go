package approval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

// This file lets a person leave some changes out of a set or a batch. Each is then a rejected member, which binds the agent as any rejection does.

// Item is what it takes to leave out one call of a batch.
type Item struct {
	Method  string         `json:"method"`
	Route   string         `json:"route"`
	Meaning repeat.Meaning `json:"meaning"`
	// After is the number of the last earlier item on the same object, or 0. The preview shows only what differs from that one's result.
	After int `json:"after,omitzero"`
}

// Part is a numbered change of an approval.
type Part struct {
	Number        int
	Method, Route string
}

// WhyWhole says why none of the call's changes can be left out, or "".
func (h *Held) WhyWhole() string {
	switch {
	case len(h.Members) > 0:
		return ""
	case !h.Call.IsBatch():
		return "it is a single call"
	case rawjson.String(h.Call.Params["validation"]) == "require-all-validate":
		return "its agent asked for all of the batch or none, with require-all-validate"
	case len(h.Items) == 0:
		return "it was held by an earlier release"
	}
	return ""
}

// Calls returns the held call, or the items of a batch. Those lack their parameters if the batch has been cut down since it ended.
func (h *Held) Calls() []*wprest.Call {
	if !h.Call.IsBatch() {
		return []*wprest.Call{h.Call}
	}
	// The batch was within the limits when it was held.
	calls, err := h.Call.Items(wprest.Limits{Depth: wprest.MaxNesting, Pairs: math.MaxInt})
	if err == nil {
		return calls
	}
	calls = nil
	for _, item := range h.Items {
		calls = append(calls, &wprest.Call{Method: item.Method, Route: item.Route})
	}
	if calls == nil {
		return []*wprest.Call{h.Call}
	}
	return calls
}

func itemID(batch string, number int) string { return fmt.Sprint(batch, "-", number) }

// LeaveOut rejects the changes with those numbers, all or none, and returns those that were still waiting. At least one other must be.
func (q *Queue) LeaveOut(ctx context.Context, a *Approval, by string, numbers []int) ([]Part, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	held, err := q.Held(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	if why := held.WhyWhole(); why != "" {
		return nil, fmt.Errorf("nothing was done: no change can be left out of %s, because %s", a.ID, why)
	}
	results, err := q.Results(ctx, a, held, Outcome{})
	if err != nil {
		return nil, err
	}
	for n := len(results) + 1; n <= len(held.Items); n++ { // A batch has no results until one of its items is left out.
		results = append(results, Result{Item: n, Outcome: Pending})
	}
	if numbers, err = toLeaveOut(results, held.Items, numbers); err != nil || len(numbers) == 0 {
		return nil, err
	}
	if a.IsSet() {
		return q.rejectMembers(ctx, a, held, by, numbers)
	}
	return q.rejectItems(ctx, a, held, by, numbers)
}

// toLeaveOut checks the numbers, and returns those of the changes that wait, in order.
func toLeaveOut(results []Result, items []Item, numbers []int) (waiting []int, err error) {
	for _, n := range numbers {
		if n < 1 || n > len(results) {
			return nil, fmt.Errorf("nothing was done: there is no change %d, since they are numbered from 1 to %d", n, len(results))
		} else if r := results[n-1]; r.Outcome == Accepted || r.Outcome == Unknown {
			return nil, fmt.Errorf("nothing was done: change %d was sent to the site when the approval was accepted before", n)
		}
	}
	kept := 0
	for i, r := range results {
		switch {
		case r.Outcome != Pending:
		case slices.Contains(numbers, r.Item):
			waiting = append(waiting, r.Item)
		case i < len(items) && slices.Contains(numbers, items[i].After):
			return nil, fmt.Errorf("nothing was done: change %d builds on change %d of the same object, so leave it out too", r.Item, items[i].After)
		default:
			kept++
		}
	}
	if kept == 0 {
		return nil, errors.New("nothing was done: that leaves no change to run, so reject the approval instead")
	}
	return waiting, nil
}

func (q *Queue) rejectMembers(ctx context.Context, set *Approval, held *Held, by string, numbers []int) (parts []Part, err error) {
	var endings []store.Ending
	for _, n := range numbers {
		member, err := q.Get(ctx, held.Members[n-1].Approval)
		if err != nil {
			return nil, err
		}
		ending, err := q.ending(member.ID, Rejected, Outcome{LeftOut: true})
		if err != nil {
			return nil, err
		}
		endings, parts = append(endings, ending), append(parts, Part{n, member.Method, member.Route})
	}
	if err := decidedUnless(q.State.Store.EndTogether(ctx, set.ID, by, q.Now(), endings)); err != nil {
		return nil, err
	}
	return parts, nil
}

func (q *Queue) rejectItems(ctx context.Context, batch *Approval, held *Held, by string, numbers []int) (parts []Part, err error) {
	var rows []store.Rejected
	for _, n := range numbers {
		item, heading := held.Items[n-1], batch.Heading
		heading.Method, heading.Route, heading.Summary = item.Method, item.Route, held.Preview.Items[n-1].Summary
		row := store.Rejected{ID: itemID(batch.ID, n), Meaning: item.Meaning.ID}
		var errs [3]error
		row.Heading, errs[0] = q.State.SealJSON("heading "+row.ID, heading)
		row.Held, errs[1] = q.State.SealJSON("held "+row.ID, Held{Call: &wprest.Call{Method: item.Method, Route: item.Route}, Extras: item.Meaning.Extras, IdempotencyKey: held.IdempotencyKey})
		row.Outcome, errs[2] = q.State.SealJSON("outcome "+row.ID, Outcome{LeftOut: true})
		if err := errors.Join(errs[:]...); err != nil {
			return nil, err
		}
		rows, parts = append(rows, row), append(parts, Part{n, item.Method, item.Route})
	}
	if err := decidedUnless(q.State.Store.AddRejected(ctx, batch.ID, by, q.Now(), rows)); err != nil {
		return nil, err
	}
	return parts, nil
}

// Kept numbers the items of a batch that are to run. It is nil if none was left out.
type Kept []int

// Kept returns the items of a batch that no person has left out.
func (q *Queue) Kept(ctx context.Context, batch *Approval, held *Held) (kept Kept, err error) {
	if len(held.Items) == 0 {
		return nil, nil
	}
	leftOut, err := q.Members(ctx, batch.ID)
	if len(leftOut) == 0 {
		return nil, err
	}
	for n := 1; n <= len(held.Items); n++ {
		if leftOut[itemID(batch.ID, n)] == nil {
			kept = append(kept, n)
		}
	}
	return kept, nil
}

// Number is the place in the whole batch of the item that runs at index i.
func (k Kept) Number(i int) int {
	if k == nil {
		return i + 1
	}
	return k[i]
}

// Narrow cuts a held batch down to the kept items.
func (k Kept) Narrow(held *Held) {
	if k == nil {
		return
	}
	requests := slices.Collect(rawjson.Elements(held.Call.Params["requests"]))
	held.Call = held.Call.With(wprest.Params{"requests": rawjson.Array(pick(requests, k))})
	held.Stored, held.Lost = pick(held.Stored, k), pick(held.Lost, k)
}

func pick[T any](all []T, numbers []int) (picked []T) {
	for _, n := range numbers {
		picked = append(picked, all[n-1])
	}
	return picked
}

// LeftOutMessage tells an agent of a change that a person has left out.
const LeftOutMessage = "A person left this change out when they accepted the others."

// Widen makes the end of a narrowed batch into that of the whole, which has so many items. The reply gets an error in the place of each that was left out.
func (k Kept) Widen(items int, status Status, outcome Outcome) (Status, Outcome) {
	if k == nil || status == Pending {
		return status, outcome
	}
	if status == Accepted {
		status = Partial
	}
	outcome.Reason = strings.TrimSpace(fmt.Sprintf("A person left out %d of the batch's %s. %s", items-len(k), text.Count(items, "call"), outcome.Reason))
	for i, n := range outcome.Unsure {
		if n > 0 {
			outcome.Unsure[i] = k[n-1]
		}
	}
	if outcome.Reply == nil {
		return status, outcome
	}
	body := rawjson.Members(outcome.Reply.Value())
	sent := slices.Collect(rawjson.Elements(body.Get("responses")))
	if len(sent) != len(k) {
		return status, outcome
	}
	refusal := fmt.Sprintf(`{"body":{"code":"gateway_%s","message":%q,"data":{"status":403}},"status":403,"headers":{}}`, enforce.ApprovalRejected, LeftOutMessage)
	responses := slices.Repeat([]jsontext.Value{jsontext.Value(refusal)}, items)
	for i, n := range k {
		responses[n-1] = sent[i]
	}
	body.Replace("responses", rawjson.Array(responses))
	reply := *outcome.Reply
	reply.Body, outcome.Reply = body.Value(), &reply
	return status, outcome
}

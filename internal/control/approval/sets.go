package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

// A set is the held calls of one tool call that changes many objects. Each is a member: an approval of its own, so
// that it is repeated, rejected, voided and run as any other. People and agents know only the set. That is stored
// last, with the list of its members, so nobody can decide one that is still growing.

// Object names what a member changes. Type is a post type, a taxonomy or "comment".
type Object struct {
	Type string `json:"type,omitzero"`
	ID   int64  `json:"id,omitzero"`
}

func (o Object) String() string { return fmt.Sprint(o.Type, " ", o.ID) }

// Member is one of a set's calls.
type Member struct {
	Approval string `json:"approval"`
	Object   Object `json:"object"`
}

// NewID returns an id for an approval.
func NewID() string { return "apr_" + strings.ToLower(rand.Text()[:16]) }

// PublicID is the id under which people and the agent know the call: its set's, if it is a member of one.
func (a *Approval) PublicID() string { return cmp.Or(a.Set, a.ID) }

// IsSet reports whether the approval stands for its members.
func (h Heading) IsSet() bool { return h.Objects > 0 }

// HasParts reports whether the approval has numbered changes: a set's members, or a batch's items.
func (h Heading) HasParts() bool {
	return h.IsSet() || (&wprest.Call{Method: h.Method, Route: h.Route}).IsBatch()
}

// Find is Get for an id from a person or an agent, who cannot reach a member apart from its set.
func (q *Queue) Find(ctx context.Context, id string) (*Approval, error) {
	a, err := q.Get(ctx, id)
	if err == nil && a.Set != "" {
		return nil, ErrNotFound
	}
	return a, err
}

// HoldSet stores a set whose members are all held. From then on they expire when it does.
func (q *Queue) HoldSet(ctx context.Context, cfg *config.Config, id, agent string, heading Heading, held *Held) (*Approval, error) {
	heading.Objects, held.Call = len(held.Members), &wprest.Call{Method: heading.Method, Route: heading.Route}
	a, _, err := q.add(ctx, cfg, store.Approval{ID: id, Agent: agent, Fingerprint: id}, heading, held)
	return a, err
}

// Members returns the members of a set by id, or those that stand for the items left out of a batch.
func (q *Queue) Members(ctx context.Context, id string) (map[string]*Approval, error) {
	all, err := q.openAll(q.State.Store.Members(ctx, id))
	if err != nil {
		return nil, err
	}
	members := map[string]*Approval{}
	for _, member := range all {
		members[member.ID] = member
	}
	return members, nil
}

// CanRun reports whether a pending approval can still be accepted, as a member cannot whose set has ended or was never stored.
func (q *Queue) CanRun(ctx context.Context, a *Approval) (bool, error) {
	if a.Set == "" {
		return true, nil
	}
	set, err := q.Get(ctx, a.Set)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && set.Status == Pending, err
}

// Statuses counts a set's members by their status.
type Statuses map[Status]int

// StatusesOf counts the members.
func StatusesOf(members map[string]*Approval) Statuses {
	counts := Statuses{}
	for _, member := range members {
		counts[member.Status]++
	}
	return counts
}

// Status is the set's.
func (s Statuses) Status() Status {
	switch {
	case s[Pending] > 0:
		return Pending
	case s[Unknown] > 0:
		return Unknown
	case s[Accepted] > 0 && s[Partial]+s[Failed]+s[Void]+s[Expired]+s[Rejected] == 0:
		return Accepted
	case s[Accepted]+s[Partial] > 0:
		return Partial
	case s[Failed] > 0:
		return Failed
	case s[Void]+s[Expired] > 0:
		return Void
	}
	return Rejected
}

// Sentence sums the members up, as in "Of 5 changes: 3 ran, 2 left out."
func (s Statuses) Sentence() string {
	total := 0
	var parts []string
	for _, status := range []Status{Accepted, Partial, Unknown, Failed, Rejected, Void, Expired, Pending} {
		if total += s[status]; s[status] > 0 {
			parts = append(parts, fmt.Sprint(s[status], " ", Result{Outcome: status, LeftOut: status == Rejected}.Word()))
		}
	}
	return fmt.Sprintf("Of %s: %s.", text.Count(total, "change"), strings.Join(parts, ", "))
}

// CloseIfSpent ends a set that has no pending member left, so that nobody is asked to decide on nothing.
func (q *Queue) CloseIfSpent(ctx context.Context, set, by, reason string) error {
	members, err := q.Members(ctx, set)
	status := StatusesOf(members).Status()
	if err != nil || status == Pending {
		return err
	}
	if err := q.End(ctx, set, status, by, reason); !errors.Is(err, ErrDecided) {
		return err
	}
	return nil
}

// Abandon voids the members of a set that will not be stored.
func (q *Queue) Abandon(ctx context.Context, members []Member, by, reason string) error {
	for _, member := range members {
		if err := q.End(ctx, member.Approval, Void, by, reason); err != nil && !errors.Is(err, ErrDecided) {
			return err
		}
		if err := q.Shrink(ctx, member.Approval); err != nil {
			return err
		}
	}
	return nil
}

// Previews returns the operator's preview of each member of a set, in their order.
func (q *Queue) Previews(ctx context.Context, a *Approval, set *Held) ([]Preview, error) {
	members, err := q.Members(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	previews := make([]Preview, len(set.Members))
	for i, listed := range set.Members {
		member := members[listed.Approval]
		if member == nil { // A large call is deleted a day after it has expired.
			previews[i].Summary = fmt.Sprintf("Change %s.", listed.Object)
			continue
		}
		held, err := q.Held(ctx, member.ID)
		if err != nil {
			return nil, err
		}
		previews[i] = held.Preview
		previews[i].Call = member.Method + " " + member.Route
		if member.Why != a.Why {
			previews[i].Why = member.Why
		}
	}
	return previews, nil
}

// resultsOfSet says what has become of each member.
func (q *Queue) resultsOfSet(ctx context.Context, set *Approval, held *Held) ([]Result, error) {
	members, err := q.Members(ctx, set.ID)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(held.Members))
	claim := inflight.From(ctx)
	before := claim.Held()
	for i, listed := range held.Members {
		if results[i], err = q.resultOfMember(ctx, set, members[listed.Approval]); err != nil {
			return nil, err
		}
		results[i].Item, results[i].Object = i+1, listed.Object
		claim.Keep(before) // Of the member's reply, only a line is kept.
	}
	return results, nil
}

func (q *Queue) resultOfMember(ctx context.Context, set, member *Approval) (Result, error) {
	if member == nil {
		return Result{Outcome: Expired}, nil
	}
	if !member.Running && member.Status == Pending && set.Status != Pending {
		if set.Status == Expired {
			return Result{Outcome: Expired}, nil
		}
		return Result{Outcome: Void, Message: "The gateway stopped before it came to this change, which has not run."}, nil
	}
	outcome, err := q.Outcome(ctx, member.ID)
	result := Result{Message: outcome.Reason}
	if sent := outcome.Results(member.Route); len(sent) == 1 {
		result = sent[0]
		result.For = &outcome.For
	}
	result.Outcome, result.LeftOut = member.Status, outcome.LeftOut
	return result, err
}

package undo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/site"
	"wp-agent-gateway/internal/snapshot"
	"wp-agent-gateway/wprest"
)

// Runner makes a call as an operator, on the credential that a change was made with.
type Runner interface {
	Operate(ctx context.Context, order Order) (*site.Reply, error)
}

// Order is one call of an undo.
type Order struct {
	Operator string
	Change   *Change
	Call     *wprest.Call
	// Guard, unless nil, sees the call's object while it is locked. An error stops the call, and is returned.
	Guard func(now *snapshot.Snapshot) error
}

// State is where the undoing of one change stands.
type State string

const (
	Ready      State = "ready"
	Undone     State = "undone"
	Skipped    State = "skipped"
	Impossible State = "impossible"
	Failed     State = "failed"
)

// Step is the undoing of one change. Note says what will be done, or why not.
type Step struct {
	Change *Change `json:"change"`
	State  State   `json:"state"`
	Note   string  `json:"note"`
}

// Undoer takes changes back.
type Undoer struct {
	Journal *Journal
	Runner  Runner
}

// Plan looks at the objects, changes nothing, and returns the steps newest first.
// progress, which may be nil, is told of each.
func (u *Undoer) Plan(ctx context.Context, operator string, changes []*Change, progress func(Step)) ([]Step, error) {
	changes = slices.SortedFunc(slices.Values(changes), func(a, b *Change) int { return strings.Compare(b.ID, a.ID) })
	changes = slices.CompactFunc(changes, func(a, b *Change) bool { return a.ID == b.ID })
	// expected holds each object as the steps so far will leave it.
	expected := map[string]*snapshot.Snapshot{}
	steps := make([]Step, len(changes))
	for i, c := range changes {
		var err error
		if steps[i], err = u.plan(ctx, operator, c, expected); err != nil {
			return nil, fmt.Errorf("change %s: %w", c.ID, err)
		}
		if progress != nil {
			progress(steps[i])
		}
	}
	return steps, nil
}

func (u *Undoer) plan(ctx context.Context, operator string, c *Change, expected map[string]*snapshot.Snapshot) (Step, error) {
	if !c.UndoneAt.IsZero() {
		return Step{c, Undone, "It was undone before."}, nil
	} else if c.CannotUndo != "" {
		return Step{c, Impossible, c.CannotUndo}, nil
	}
	s, err := u.Journal.snapshots(ctx, c.ID)
	if err != nil {
		return Step{}, err
	}
	object := c.Site + s.Subject.Route
	now, seen := expected[object]
	if !seen {
		reply, err := u.Runner.Operate(ctx, Order{Operator: operator, Change: c, Call: s.Subject.Lookup()})
		if err != nil {
			return Step{}, err
		}
		if reply.Status == http.StatusOK {
			now = s.Subject.Read(reply.Body, u.Journal.Now())
		} else if reply.Status != http.StatusNotFound {
			return Step{c, Skipped, "It cannot be read: " + siteError(reply).Error()}, nil
		}
	}
	state, note := s.assess(now)
	if expected[object] = now; state == Ready {
		expected[object], note = s.reverted(now), strings.TrimSpace(s.action()+" "+c.Caveat)
	} else if state == Undone {
		// Apply still finishes it: an interrupted undo may have got this far.
		state = Ready
	}
	return Step{c, state, note}, nil
}

// Apply carries out a plan's ready steps, each judged again as it comes. It
// returns how each step ended, and an error if it had to stop early.
func (u *Undoer) Apply(ctx context.Context, operator string, plan []Step, progress func(Step)) ([]Step, error) {
	steps := slices.Clone(plan)
	for i := range steps {
		if err := ctx.Err(); err != nil {
			return steps, err
		}
		var err error
		if steps[i].State == Ready {
			if steps[i].State, steps[i].Note, err = u.apply(context.WithoutCancel(ctx), operator, steps[i].Change); err != nil {
				steps[i].State, steps[i].Note = Failed, err.Error()
			}
		}
		if progress != nil {
			progress(steps[i])
		}
		if _, refused := errors.AsType[refusedBySite](err); err != nil && !refused {
			return steps, err // the next would fare no better
		}
	}
	return steps, nil
}

var errNotReady = errors.New("the object is not as the agent left it")

func (u *Undoer) apply(ctx context.Context, operator string, c *Change) (state State, note string, err error) {
	s, err := u.Journal.snapshots(ctx, c.ID)
	if err != nil {
		return Failed, "", err
	}
	call := &wprest.Call{Method: http.MethodPost, Route: s.Subject.Route, Params: wprest.Params{}}
	if s.After != nil {
		call = s.revert()
	}
	_, err = u.send(ctx, Order{Operator: operator, Change: c, Call: call, Guard: func(now *snapshot.Snapshot) error {
		if state, note = s.assess(now); state != Ready {
			return errNotReady
		}
		note = strings.TrimSpace(s.action() + " " + c.Caveat)
		return nil
	}})
	if state == Skipped {
		return state, note, nil
	} else if err != nil && !errors.Is(err, errNotReady) {
		return Failed, "", err
	}
	if err := u.restoreComments(ctx, operator, c, s); err != nil {
		return Failed, "", fmt.Errorf("it is restored, but not all of its comments: %w", err)
	}
	return Undone, note, u.Journal.State.Store.MarkUndone(ctx, c.ID, operator, u.Journal.Now())
}

// restoreComments sets the status of each comment that is still post-trashed.
func (u *Undoer) restoreComments(ctx context.Context, operator string, c *Change, s *Snapshots) error {
	kept := map[int64]jsontext.Value{}
	for comment := range rawjson.Elements(s.Comments) {
		kept[rawjson.Int(rawjson.At(comment, "id"))] = comment
	}
	for page, pages := 1, min(len(kept), 1); page <= pages; page++ {
		list := CommentsOf(s.Subject.Route).With(wprest.Params{"per_page": rawjson.Quote("100"), "page": rawjson.Quote(strconv.Itoa(page))})
		reply, err := u.send(ctx, Order{Operator: operator, Change: c, Call: list})
		if err != nil {
			return err
		}
		pages, _ = strconv.Atoi(reply.Header.Get("X-WP-TotalPages"))
		for now := range rawjson.Elements(reply.Body) {
			if was := kept[rawjson.Int(rawjson.At(now, "id"))]; was != nil && isPostTrashed(now) && !isPostTrashed(was) {
				if _, err := u.send(ctx, Order{Operator: operator, Change: c, Call: restoreComment(was)}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func isPostTrashed(comment jsontext.Value) bool {
	return rawjson.String(rawjson.At(comment, "status")) == "post-trashed"
}

// refusedBySite is WordPress's own error for one call.
type refusedBySite string

func (e refusedBySite) Error() string { return string(e) }

func siteError(reply *site.Reply) error {
	return refusedBySite(fmt.Sprintf("the site answered %d: %.200s", reply.Status, rawjson.String(rawjson.At(reply.Body, "message"))))
}

func (u *Undoer) send(ctx context.Context, order Order) (*site.Reply, error) {
	reply, err := u.Runner.Operate(ctx, order)
	if err == nil && reply.Status >= http.StatusBadRequest {
		err = siteError(reply)
	}
	return reply, err
}

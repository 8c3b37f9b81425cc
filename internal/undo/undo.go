package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/resolver"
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
	// Trial has the call judged and not sent. There is no reply.
	Trial bool
}

// Refusal is the gateway's own refusal of an order, which the site never saw.
type Refusal struct {
	Message string
	// Lacking is the capability that the WordPress user would need, if that is the cause.
	Lacking string
}

func (r *Refusal) Error() string { return "the gateway refused the call: " + r.Message }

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
	// moot marks a step that needs no write: see chain.go.
	moot bool
}

// Undoer takes changes back.
type Undoer struct {
	Journal *Journal
	Runner  Runner
}

// job is the undoing of one change by one operator.
type job struct {
	*Undoer
	operator string
	change   *Change
}

const (
	undoneBefore = "It was undone before."
	changedSince = "It has been changed since."
)

// spared holds, by site and route, the objects that someone else has changed. Once one
// is found, older changes leave it alone too, even if it looks as they left it.
type spared map[string]string

func (objects spared) assess(c *Change, s *Snapshots, now *snapshot.Snapshot, at time.Time) (State, string) {
	object := c.Site + s.Subject.Route
	state, note := s.assess(now)
	switch {
	case state == Ready && objects[object] != "":
		return Skipped, objects[object]
	case state == Ready:
		return Ready, strings.TrimSpace(strings.TrimSpace(note+" "+c.Caveat) + " " + s.exposure(now, at))
	case state == Skipped && s.After != nil && s.Subject.Kind != resolver.SiteSettings:
		objects[object] = changedSince
	}
	return state, note
}

// forecast is the site as a plan's steps so far will leave it, by site and route.
type forecast struct {
	spared
	objects       map[string]*snapshot.Snapshot
	commentStatus map[string]jsontext.Value
	chains        map[string]chain
	// settings holds, by site, those that the steps put back.
	settings map[string]wprest.Params
}

// Plan looks at the objects, changes nothing, and returns the steps newest first.
// progress, which may be nil, is told of each.
func (u *Undoer) Plan(ctx context.Context, operator string, changes []*Change, progress func(Step)) ([]Step, error) {
	changes = slices.SortedFunc(slices.Values(changes), func(a, b *Change) int { return strings.Compare(b.ID, a.ID) })
	changes = slices.CompactFunc(changes, func(a, b *Change) bool { return a.ID == b.ID })
	f := forecast{spared{}, map[string]*snapshot.Snapshot{}, map[string]jsontext.Value{}, map[string]chain{}, map[string]wprest.Params{}}
	steps := make([]Step, len(changes))
	for i, c := range changes {
		steps[i].Change = c
		if err := (job{u, operator, c}).plan(ctx, f, &steps[i]); err != nil {
			return nil, fmt.Errorf("change %s: %w", c.ID, err)
		}
		if progress != nil {
			progress(steps[i])
		}
	}
	return steps, nil
}

func (j job) plan(ctx context.Context, f forecast, step *Step) error {
	c := j.change
	if !c.UndoneAt.IsZero() {
		step.State, step.Note = Undone, undoneBefore
		return nil
	} else if c.CannotUndo != "" {
		step.State, step.Note = Impossible, c.CannotUndo
		return nil
	}
	s, err := j.Journal.snapshots(ctx, c.ID)
	if err != nil {
		return err
	}
	step.State, step.Note, err = j.foresee(ctx, f, s)
	f.follow(c.Site+s.Subject.Route, step, s)
	return err
}

func (j job) foresee(ctx context.Context, f forecast, s *Snapshots) (_ State, _ string, err error) {
	c := j.change
	object := c.Site + s.Subject.Route
	now, seen := f.objects[object]
	if !seen {
		if now, err = j.look(ctx, s); isRefusal(err) {
			return Skipped, "It cannot be read: " + err.Error(), nil
		} else if err != nil {
			return Failed, "", err
		} else if inTrash(now) {
			f.chains[object] = nil
		}
	}
	if err := errors.Join(j.findLost(ctx, s, now), j.findPlace(ctx, s, f.settings[c.Site])); err != nil {
		return Failed, "", err
	}
	if status := f.commentStatus[object]; status != nil && now.Text("status") == postTrashed {
		now.Fields["status"] = status
	}
	state, note := f.assess(c, s, now, j.Journal.Now())
	if f.objects[object] = now; state == Skipped || state == Impossible {
		return state, note, nil
	} else if state == Ready {
		f.objects[object] = s.reverted(now)
	}
	if f.settings[c.Site] == nil {
		f.settings[c.Site] = wprest.Params{}
	}
	if maps.Copy(f.settings[c.Site], s.Places); s.Subject.Kind == resolver.SiteSettings {
		maps.Copy(f.settings[c.Site], s.oldFields())
	}
	for route, comment := range s.keptComments() {
		f.commentStatus[c.Site+route] = comment["status"]
	}
	// Even where the object needs no call, Apply has the rest to finish.
	return Ready, note, nil
}

// look reads the change's object. It returns nil only if WordPress says that there is none.
func (j job) look(ctx context.Context, s *Snapshots) (*snapshot.Snapshot, error) {
	reply, err := j.send(ctx, s.Subject.Lookup(), nil)
	if err == nil {
		if now := s.Subject.Read(reply.Body, j.Journal.Now()); now != nil {
			return now, nil
		}
		return nil, refusedBySite("the site's answer is not an object")
	}
	switch rawjson.String(rawjson.At(bodyOf(reply), "code")) {
	case "rest_post_invalid_id", "rest_comment_invalid_id", "rest_term_invalid":
		return nil, nil
	}
	return nil, err
}

func bodyOf(reply *site.Reply) jsontext.Value {
	if reply == nil || !reply.JSON {
		return nil
	}
	return reply.Body
}

// refusedBySite is WordPress's own error for one call.
type refusedBySite string

func (e refusedBySite) Error() string { return string(e) }

// isRefusal tells an error that concerns one call from one that would stop the next too.
func isRefusal(err error) bool {
	return errors.As(err, new(refusedBySite)) || errors.As(err, new(*Refusal))
}

func (j job) send(ctx context.Context, call *wprest.Call, guard func(*snapshot.Snapshot) error) (*site.Reply, error) {
	reply, err := j.Runner.Operate(ctx, Order{Operator: j.operator, Change: j.change, Call: call, Guard: guard})
	if err == nil && reply.Status >= http.StatusBadRequest {
		err = refusedBySite(fmt.Sprintf("the site answered %d: %.200s", reply.Status, rawjson.String(rawjson.At(bodyOf(reply), "message"))))
	}
	return reply, err
}

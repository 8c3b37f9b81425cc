package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// Runner makes a call as an operator, on the credential that a change was made with.
type Runner interface {
	Operate(ctx context.Context, order Order) (*site.Reply, error)
	// Losses names the markup that WordPress would remove if the order's call saved an object in that state.
	Losses(ctx context.Context, order Order, stored *snapshot.Snapshot) ([]ceilingmap.Loss, error)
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
}

// Undoer takes changes back.
type Undoer struct {
	Journal *Journal
	Runner  Runner
	// Permit, unless nil, is asked about the writes of each step, when that is planned and again before it is applied. A [Refusal] skips the step.
	Permit func(ctx context.Context, c *Change, writes []*wprest.Call) error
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

// changedByOthers holds, by site and route, the objects that someone else has changed. Once one
// is found, older changes leave it alone too, even if it looks as they left it.
type changedByOthers map[string]string

func (objects changedByOthers) assess(c *Change, s *Snapshots, now *snapshot.Snapshot, at time.Time) (State, string) {
	object := c.Site + s.Subject.Route
	state, note := s.assess(now)
	switch {
	case state == Ready && objects[object] != "":
		return Skipped, objects[object]
	case state == Ready:
		return Ready, strings.TrimSpace(strings.TrimSpace(note+" "+c.Caveat) + " " + s.publishingNote(now, at))
	case state == Skipped && s.After != nil && s.Subject.Kind != ceilingmap.SiteSettings:
		objects[object] = changedSince
	}
	return state, note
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
	if IsGone(reply) {
		return nil, nil
	}
	return nil, err
}

// IsGone reports whether the reply to a read of a post, a comment or a term says that there is none. The reply may be nil.
func IsGone(reply *site.Reply) bool {
	code := rawjson.String(rawjson.At(reply.Value(), "code"))
	return code == "rest_post_invalid_id" || code == "rest_comment_invalid_id" || code == "rest_term_invalid"
}

// whyForbidden says why the operator may not take a change back, or "". A post's comments
// are not asked about: WordPress brings them back for whoever takes it out of the trash.
func (j job) whyForbidden(ctx context.Context, s *Snapshots, now *snapshot.Snapshot) (string, error) {
	if j.Permit == nil || now == nil {
		return "", nil
	}
	supposed := *s
	supposed.After = cmp.Or(s.After, now)
	writes := supposed.revert()
	if len(s.Places) > 0 {
		writes = append(writes, &wprest.Call{Method: http.MethodPost, Route: settingsRoute, Params: s.Places})
	}
	err := j.Permit(ctx, j.change, writes)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Message, nil
	}
	return "", err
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
		err = refusedBySite(fmt.Sprintf("the site answered %d: %.200s", reply.Status, rawjson.String(rawjson.At(reply.Value(), "message"))))
	}
	return reply, err
}

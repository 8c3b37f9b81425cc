package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file says which approvals and changes a person may see. One that concerns a post, a media item, a comment, a term or the
// settings shows that object as it is stored, so WordPress must show it to the person in that form. Any other, the person must be able to make.

// glimpse is one call of an approval or a change.
type glimpse struct {
	// object has no Kind unless the gateway knows what the call is about.
	object ceilingmap.Target
	// own and private describe an object that is yet to be created.
	own, private bool
	// call is judged if the object does not settle the matter. Its Site is "" if the configuration no longer has its user.
	call control.Vouched
}

// sight is what one action has learned of what its person may see.
type sight struct {
	*work
	session *ceilingmap.Session
	// known holds the answers so far: by route for an object, and by method, route and user for a call without parameters.
	known map[string]bool
}

func (w *work) sight() *sight {
	r := w.rights
	return &sight{work: w, session: r.rules.Begin(r.account, r.holds, time.Now()), known: map[string]bool{}}
}

// visible returns the items of which the person may see every call. glimpses returns none for an item of another site.
func visible[T any](ctx context.Context, s *sight, items []T, glimpses func(context.Context, T) ([]glimpse, error)) (shown []T, err error) {
	all := make([][]glimpse, len(items))
	for i, item := range items {
		if all[i], err = glimpses(ctx, item); err != nil {
			return nil, err
		}
	}
	err = s.session.WithFacts(ctx, func() {
		for _, g := range slices.Concat(all...) {
			if exists := g.object.Kind != "" && !g.object.Creates && g.object.Kind != ceilingmap.SiteSettings; exists && s.session.ShownForEditing(g.object) {
				s.known[g.object.Route] = true
			}
		}
	})
	for i, item := range items {
		sees := len(all[i]) > 0
		for j := 0; j < len(all[i]) && sees && err == nil; j++ {
			sees, err = s.sees(ctx, all[i][j])
		}
		if err != nil {
			return nil, err
		} else if sees {
			shown = append(shown, item)
		}
	}
	return shown, nil
}

func (s *sight) sees(ctx context.Context, g glimpse) (bool, error) {
	switch {
	case g.object.Kind == "":
		return s.couldMake(ctx, g.call)
	case g.object.Kind == ceilingmap.SiteSettings:
		return s.managesSite(ctx)
	case g.object.Creates && g.object.Kind == ceilingmap.Term:
		return s.couldMake(ctx, g.call) // A term is public, and belongs to nobody.
	case g.object.Creates:
		edits := g.own && s.session.ListsForEditing(g.object) || s.session.EditsAnyones(g.object, g.private)
		if edits && g.object.Kind == ceilingmap.Comment {
			return s.couldMake(ctx, g.call) // Its post may be hidden.
		}
		return edits, nil
	}
	return s.remember(g.object.Route, func() (bool, error) { return s.seesUnlisted(ctx, g.object) })
}

// seesUnlisted is for an object that no list has shown. It may be gone, and is then for those who could have edited it in any state.
func (s *sight) seesUnlisted(ctx context.Context, object ceilingmap.Target) (bool, error) {
	if !s.session.EditsAnyones(object, true) {
		return false, nil
	}
	reply, err := s.rights.account.Ask(ctx, wprest.Get(object.Route, "context", "edit", "_fields", "id"))
	if err != nil {
		return false, err
	}
	return reply.Status == http.StatusOK || undo.IsGone(reply), nil
}

func (s *sight) couldMake(ctx context.Context, v control.Vouched) (bool, error) {
	if v.Site == "" {
		return s.managesSite(ctx)
	}
	judge := func() (bool, error) {
		judged, err := s.runner.JudgeFor(ctx, s.rights.rules, v)
		if fault, ok := errors.AsType[*site.Fault](err); ok && fault.Misbehaved {
			return s.managesSite(ctx) // One agent's broken credential must not take the whole list away.
		}
		return err == nil && !slices.ContainsFunc(judged, func(j control.Judged) bool { return j.Verdict != enforce.Allow }), err
	}
	if len(v.Call.Params) > 0 || len(v.Call.Files) > 0 || v.Channel != nil {
		return judge()
	}
	return s.remember(fmt.Sprintf("%s %q %q %q", v.Call.Method, v.Call.Route, v.User, v.Agent), judge)
}

func (s *sight) managesSite(ctx context.Context) (bool, error) {
	return s.remember(manageOptions, func() (bool, error) {
		err := s.learnIfManages(ctx)
		return s.manages, err
	})
}

func (s *sight) remember(key string, ask func() (bool, error)) (bool, error) {
	if answer, ok := s.known[key]; ok {
		return answer, nil
	}
	answer, err := ask()
	s.known[key] = answer && err == nil
	return s.known[key], err
}

// ofApproval returns the calls of an approval, a batch's items and a set's members included.
func (s *sight) ofApproval(ctx context.Context, a *approval.Approval) (all []glimpse, err error) {
	if a.Site != s.rights.Site {
		return nil, nil
	}
	if a.IsSet() {
		members, err := s.queue().Members(ctx, a.ID)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			more, err := s.ofApproval(ctx, member)
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		}
		if len(members) < a.Objects {
			all = append(all, glimpse{}) // Nothing is left to say what the others were about.
		}
		return all, nil
	}
	heading := &wprest.Call{Method: a.Method, Route: a.Route}
	if object := s.rights.rules.Target(heading); object.Kind != "" && !object.Creates && !heading.Reads() {
		return []glimpse{{object: object}}, nil
	}
	held, err := s.queue().Held(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	for _, call := range held.Calls() {
		g := glimpse{object: s.rights.rules.Target(call), own: a.ActingUserID == s.rights.UserID, call: s.vouched(a, call, held.Channel)}
		status, _ := call.Params.Text("status")
		g.private = status == "private"
		if g.object.Kind != "" && call.Reads() {
			all = append(all, glimpse{call: g.call}) // The reply to a read may hold more than its object.
		}
		all = append(all, g)
	}
	return all, nil
}

// ofChange returns the call of a change.
func (s *sight) ofChange(ctx context.Context, c *undo.Change) (_ []glimpse, err error) {
	if c.Site != s.rights.Site {
		return nil, nil
	}
	call := &wprest.Call{Method: c.Method, Route: c.Route}
	g := glimpse{object: s.rights.rules.Target(call), private: true}
	if s.runner.Account(c.Site, c.User) != nil {
		g.call = control.Vouched{Site: c.Site, User: c.User, Call: call}
	}
	if g.object.Creates && g.object.Kind != ceilingmap.Term && s.session.ListsForEditing(g.object) {
		created, err := s.journal().Object(ctx, c.ID)
		if err != nil {
			return nil, err
		} else if strings.HasPrefix(created, g.object.Route+"/") {
			g.object.Route, g.object.Creates = created, false
		}
	}
	return []glimpse{g}, nil
}

// visibleApprovals returns those that the actor may see. A person's rights must have been learned.
func (w *work) visibleApprovals(ctx context.Context, approvals ...*approval.Approval) ([]*approval.Approval, error) {
	if w.by.Person == nil {
		return approvals, nil
	}
	s := w.sight()
	return visible(ctx, s, approvals, s.ofApproval)
}

// changeFilter returns what visibleApprovals is for approvals. It asks about no object twice.
func (w *work) changeFilter() func(context.Context, []*undo.Change) ([]*undo.Change, error) {
	if w.by.Person == nil {
		return func(_ context.Context, all []*undo.Change) ([]*undo.Change, error) { return all, nil }
	}
	s := w.sight()
	return func(ctx context.Context, all []*undo.Change) ([]*undo.Change, error) {
		return visible(ctx, s, all, s.ofChange)
	}
}

// findApproval returns an approval that the actor may see, or approval.ErrNotFound.
func (w *work) findApproval(ctx context.Context, id string) (*approval.Approval, error) {
	a, err := w.queue().Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if w.by.Person != nil && a.Site == w.by.Person.Site {
		w.concerns = w.about(a.Agent, audit.Record{ApprovalID: a.ID})
	}
	if shown, err := w.visibleApprovals(ctx, a); len(shown) == 0 {
		return nil, cmp.Or[error](err, hidden{approval.ErrNotFound})
	}
	return a, nil
}

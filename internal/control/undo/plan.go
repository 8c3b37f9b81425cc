package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// forecast is the site as a plan's steps so far will leave it, by site and route.
type forecast struct {
	changedByOthers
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
	f := forecast{changedByOthers{}, map[string]*snapshot.Snapshot{}, map[string]jsontext.Value{}, map[string]chain{}, map[string]wprest.Params{}}
	objects, oldest, err := u.objectsOf(ctx, changes)
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(changes))
	for i, c := range changes {
		steps[i].Change = c
		if err := (job{u, operator, c}).plan(ctx, f, &steps[i]); err != nil {
			return nil, fmt.Errorf("change %s: %w", c.ID, err)
		}
		if oldest[objects[i]] == i {
			delete(f.objects, objects[i]) // a plan may cover more text than fits in memory
		}
		if progress != nil {
			progress(steps[i])
		}
	}
	return steps, nil
}

// objectsOf names each change's object, and gives the place of each object's last change in the list.
func (u *Undoer) objectsOf(ctx context.Context, changes []*Change) (objects []string, last map[string]int, err error) {
	objects, last = make([]string, len(changes)), map[string]int{}
	for i, c := range changes {
		if !c.Undoable() {
			continue
		}
		s, err := u.Journal.snapshots(ctx, c.ID)
		if err != nil {
			return nil, nil, fmt.Errorf("change %s: %w", c.ID, err)
		}
		objects[i] = c.Site + s.Subject.Route
		last[objects[i]] = i
	}
	return objects, last, nil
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
		now, err = j.look(ctx, s)
		switch {
		case isRefusal(err):
			return Skipped, "It cannot be read: " + err.Error(), nil
		case err != nil:
			return Failed, "", err
		case inTrash(now):
			f.chains[object] = nil
		}
	}
	if err := errors.Join(j.findLosses(ctx, s, now), j.findPlace(ctx, s, f.settings[c.Site])); err != nil {
		return Failed, "", err
	}
	if status := f.commentStatus[object]; status != nil && now.Text("status") == postTrashed {
		now.Fields["status"] = status
	}
	state, note := f.assess(c, s, now, j.Journal.Now())
	f.objects[object] = now
	if state != Skipped && state != Impossible {
		if why, err := j.whyForbidden(ctx, s, now); why != "" || err != nil {
			return Skipped, why, err
		}
	}
	switch state {
	case Skipped, Impossible:
		return state, note, nil
	case Ready:
		f.objects[object] = s.reverted(now)
	}
	if f.settings[c.Site] == nil {
		f.settings[c.Site] = wprest.Params{}
	}
	maps.Copy(f.settings[c.Site], s.Places)
	if s.Subject.Kind == ceilingmap.SiteSettings {
		maps.Copy(f.settings[c.Site], s.oldFields())
	}
	for route, status := range s.keptStatuses() {
		f.commentStatus[c.Site+route] = status
	}
	// Even where the object needs no call, Apply has the rest to finish.
	return Ready, note, nil
}

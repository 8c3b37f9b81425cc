package pipeline

import (
	"cmp"
	"context"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/state/keylock"
	"wp-agent-gateway/wprest"
)

// lock keeps other calls, in any process, from changing some objects. A nil lock has none.
type lock struct {
	held  *keylock.Held
	names []string
}

// lockObjects takes the objects that the calls change, but for those that their task has already.
func (p *Pipeline) lockObjects(ctx context.Context, caller *Caller, task *Task, calls []*wprest.Call) (*lock, error) {
	var names []string
	for _, call := range calls {
		object := ceilingmap.Object(call)
		if name := caller.agent.Site + object; object != "" && (task == nil || !task.lock.has(name)) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, nil
	}
	defer waitForSite(ctx).end()
	ctx, cancel := context.WithTimeout(ctx, caller.Config().Limits.SiteTimeout)
	defer cancel()
	held, err := p.locks.Hold(ctx, names...)
	if err != nil && ctx.Err() != nil {
		return nil, refuse(enforce.SiteUnavailable, "The site is still busy with another write to the same object.")
	} else if err != nil {
		return nil, err
	}
	return &lock{held, names}, nil
}

func (l *lock) has(name string) bool { return l != nil && slices.Contains(l.names, name) }

// unlock does nothing when it is called again.
func (l *lock) unlock() {
	if l != nil {
		l.held.Unlock()
	}
}

func (l *lock) check() error {
	if l == nil {
		return nil
	}
	return l.held.Check()
}

// checkLocks keeps a write from starting after a fault of the database has let another replica in.
func checkLocks(f *findings) error {
	err := f.lock.check()
	if task := f.request.task; task != nil {
		err = cmp.Or(err, task.lock.check())
	}
	if f.turn != nil {
		err = cmp.Or(err, f.turn.Check())
	}
	return err
}

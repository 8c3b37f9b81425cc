package pipeline

import (
	"context"
	"net/http"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// resolution is a submission with what each of its calls needs.
type resolution struct {
	*submission
	*view
	items []item
}

// item is one call. Until it is resolved, only the call is set.
type item struct {
	target
	requirement *ceilingmap.Resolved
	// leftAsText names the fields of an ability's input that the site will hand to it as text.
	leftAsText []string
}

// bind matches the calls to the site's routes. rules returns what each needs, followed by what
// the request that carries them needs, if they travel in a batch or through a channel.
func bind(v *view, s *submission) (rules func() []*ceilingmap.Resolved, err error) {
	calls := slices.Clip(s.calls)
	if s.isBatch {
		calls = append(calls, s.call)
	} else if s.channel != nil {
		calls = append(calls, &wprest.Call{Method: http.MethodPost, Route: s.channel.Route()})
	}
	if rules, err = v.session.Bind(calls...); err == nil {
		v.objects.watch(s.calls)
	}
	return rules, err
}

// resolve completes what the rules have found with how the calls travel.
func resolve(v *view, s *submission, needs []*ceilingmap.Resolved) *resolution {
	r := &resolution{submission: s, view: v, items: make([]item, len(s.calls))}
	outer := needs[len(needs)-1]
	for i, call := range s.calls {
		requirement := needs[i]
		if s.tool != nil {
			requirement.Via = s.tool.Via
		}
		if s.isBatch {
			requirement.Include(outer)
			requirement.BarVisitor("a batch goes as one request, so send it alone")
		} else if s.channel != nil {
			includeChannel(requirement, outer, s.channel)
		}
		if !v.subject.Observe {
			requirement.DropUnchanged(call)
		}
		r.items[i] = item{target: v.objects.targets[i], requirement: requirement}
	}
	return r
}

// includeChannel adds what the channel's route needs. A rule for that route can only add.
func includeChannel(r, route *ceilingmap.Resolved, channel Channel) {
	r.Needs = append(r.Needs, route.Needs...)
	if r.Tool == nil {
		return
	}
	visitor, hidden := channel.Advice()
	if r.Tool.Unknown {
		r.Unmapped += " " + hidden
	}
	r.BarVisitor(visitor)
	if !r.Describes {
		// REST would not run an ability that it does not show. A channel does, for an observed agent.
		r.Dangerous = r.Dangerous || route.Dangerous || r.Tool.Unknown
		r.Permanent = r.Permanent || route.Permanent
	}
}

// awaitSlot waits for one of the site's slots before any budget or record is spent. A call that is sure to be denied does not wait.
func awaitSlot(ctx context.Context, r *resolution, visit *site.Visit) error {
	if r.subject.SurelyDenies(r.questions()...) {
		return nil
	}
	defer waitForSite(ctx).end()
	if fault := visit.Enter(ctx, r.agent.account.Site); fault != nil {
		return fault
	}
	return nil
}

func (r *resolution) writes() bool {
	return slices.ContainsFunc(r.items, func(it item) bool { return it.requirement.Write })
}

// needing adds to a read what its reply has shown it to need.
func (r *resolution) needing(need ceilingmap.Need) *resolution {
	requirement := r.items[0].requirement
	requirement.Needs = append(requirement.Needs, need)
	return r
}

func (it item) write() snapshot.Write {
	w := snapshot.Write{Call: it.call, Requirement: &it.requirement.Requirement}
	if it.object != nil {
		w.Subject = *it.object
	} else {
		w.Subject.Route = it.call.Route
	}
	return w
}

func (it item) abilityName() string {
	if it.requirement == nil || it.requirement.Tool == nil {
		return ""
	}
	return it.requirement.Tool.Name
}

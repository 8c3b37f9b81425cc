package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// prepareHold returns all that is stored of a held request, with a preview for the person and one for the agent.
func prepareHold(ctx context.Context, r *resolution) (*approval.Held, error) {
	held := &approval.Held{Call: r.call, Claims: r.token.Claims, Base: r.Base, For: r.reader(), IdempotencyKey: r.IdempotencyKey}
	if r.channel != nil {
		held.Channel = r.channel.Save()
	}
	if r.amendment != nil {
		held.Amendment = &r.amendment.Amendment
	}
	if r.tool != nil {
		held.Tool = r.tool.Via.Name
	}
	var forPerson, forAgent []approval.Preview
	// An item of a batch is compared with what the earlier ones will have left.
	foreseen := map[string]*snapshot.Snapshot{}
	for _, it := range r.items {
		stored, err := r.objects.wholeBefore(ctx, it)
		sight := approval.SeesNothing
		if err == nil && stored != nil {
			sight, err = r.sightOf(ctx, it.object)
		}
		if err != nil {
			return nil, err
		}
		w := it.write()
		before := cmp.Or(foreseen[w.Subject.Route], stored)
		person, agent := approval.Previews(w, before, sight)
		if r.withheld {
			agent = approval.Preview{Summary: agent.Summary, Title: agent.Title, Link: agent.Link, Dropped: agent.Dropped}
		}
		rule, tally, err := r.dependentsOf(ctx, it)
		if err != nil {
			return nil, err
		}
		// The counts are of what the agent may not be able to see.
		person.Also, agent.Also = slices.Concat(tally.Lines, rule), rule
		if r.isBatch {
			person.Call = it.call.Method + " " + it.call.Route
		}
		foreseen[w.Subject.Route] = approval.After(w, before)
		held.Stored, held.Lost = append(held.Stored, stored.Abridged()), append(held.Lost, tally.Lost)
		forPerson, forAgent = append(forPerson, person), append(forAgent, agent)
	}
	held.Preview, held.AgentPreview = forPerson[0], forAgent[0]
	if r.isBatch {
		held.Preview, held.AgentPreview = approval.Batch(forPerson), approval.Batch(forAgent)
	}
	return held, nil
}

// dependentsOf returns what WordPress does besides deleting the item's object, in general and on this site.
func (v *view) dependentsOf(ctx context.Context, it item) (rule []string, tally approval.Tally, err error) {
	if it.requirement.Tool != nil {
		return nil, tally, nil
	}
	dependents := v.session.DependentsOf(it.call, it.requirement.Permanent)
	if dependents.Rule != "" {
		rule = []string{dependents.Rule}
	}
	defer waitForSite(ctx).end()
	tally, err = approval.Count(ctx, v.agent.account.Client, dependents.Groups)
	return rule, tally, err
}

// sightOf asks how much of the object the agent could read for itself.
func (v *view) sightOf(ctx context.Context, object *snapshot.Subject) (approval.Sight, error) {
	if verdict, err := v.foresee(ctx, object.Lookup()); err != nil || verdict == enforce.Allow {
		return approval.SeesFields, err
	}
	if verdict, err := v.foresee(ctx, &wprest.Call{Method: http.MethodGet, Route: object.Route}); err != nil || verdict == enforce.Allow {
		return approval.SeesTitle, err
	}
	return approval.SeesNothing, nil
}

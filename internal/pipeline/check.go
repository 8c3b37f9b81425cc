package pipeline

import (
	"context"

	"wp-agent-gateway/enforce"
)

// check refuses a call that its agent may make, but that would fail or do harm.
func (p *Pipeline) check(ctx context.Context, j *judgement) error {
	if err := checkGuard(ctx, j.resolution); err != nil {
		return err
	}
	if err := refuseLosses(ctx, j.resolution); err != nil {
		return err
	}
	if err := p.validate(j.resolution); err != nil || j.channel == nil {
		return err
	}
	defer waitForSite(ctx).end()
	return j.channel.Confirm(ctx, j.agent.account.Client)
}

// checkGuard makes sure that an undo or an amendment still fits its object.
func checkGuard(ctx context.Context, r *resolution) error {
	if r.guard == nil {
		return nil
	}
	stored, err := r.objects.justBefore(ctx, r.items[0])
	if err != nil {
		return err
	}
	if err := r.guard(stored); err != nil {
		return refuse(enforce.ObjectChanged, "The call was not sent, because %v.", err).because(err)
	}
	return nil
}

// narrow lets a tool drop from a write what has changed since it looked. It is for writes
// on many objects, which no one snapshot guards. A call that will be held is left whole.
func narrow(ctx context.Context, j *judgement) (*judgement, error) {
	willBeHeld := j.accepted == nil && j.ruling.First(enforce.Hold) >= 0
	if j.tool == nil || j.tool.Narrow == nil || !j.writes() || willBeHeld {
		return j, nil
	}
	it := j.items[0]
	call, err := j.tool.Narrow(ctx, j.objects, it.call)
	if err != nil {
		return j, err
	}
	if call == nil {
		return j, refuse(enforce.ObjectChanged, "Everything that the call was to change has been changed since it was listed, so nothing was sent.")
	}
	it.call = call
	return &judgement{&resolution{j.submission, j.view, []item{it}}, j.ruling}, nil
}

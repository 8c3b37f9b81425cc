package pipeline

import (
	"context"

	"wp-agent-gateway/wprest"

	"wp-agent-gateway/enforce"
)

// checked is a judgement that denies nothing, on calls that are sound.
type checked struct{ *judgement }

// check refuses a call that its agent may make, but that would fail or do harm.
func (p *Pipeline) check(ctx context.Context, j *judgement) (checked, error) {
	if err := checkGuard(ctx, j.resolution); err != nil {
		return checked{}, err
	}
	if err := refuseLosses(ctx, j.resolution); err != nil {
		return checked{}, err
	}
	if err := p.validate(j.resolution); err != nil {
		return checked{}, err
	}
	if err := confirmChannel(ctx, j.resolution); err != nil {
		return checked{}, err
	}
	j, err := narrow(ctx, j)
	return checked{j}, err
}

func confirmChannel(ctx context.Context, r *resolution) error {
	if r.channel == nil {
		return nil
	}
	defer waitForSite(ctx).end()
	return r.channel.Confirm(ctx, r.agent.account.Client)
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
	narrowed := *j.submission
	it.call, narrowed.call, narrowed.calls = call, call, []*wprest.Call{call}
	j.objects.watch(narrowed.calls)
	return &judgement{&resolution{&narrowed, j.view, []item{it}}, j.ruling}, nil
}

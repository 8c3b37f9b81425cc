package operator

import (
	"context"
	"errors"
	"slices"
)

// LackedToConnect says why a person may not hand over the agents that Connectable leaves out: for each, one capability
// that they lack. It names no agent, since those are not theirs to see.
func (o *Operator) LackedToConnect(ctx context.Context, by Actor) ([]string, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnRights, func(w *work) (lacked []string, _ error) {
		for name, agent := range w.controls.Config().Agents {
			if by.Person == nil || !agent.Connect || !w.isAtSite(name) {
				continue
			}
			_, err := w.mayHandOver(ctx, w.rights, agent)
			if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Lacking != "" {
				lacked = append(lacked, refusal.Lacking)
			}
		}
		slices.Sort(lacked)
		return slices.Compact(lacked), nil
	})
}

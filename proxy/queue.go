package proxy

import (
	"context"

	"wp-agent-gateway/enforce"
)

// queue is part of step 3. The wait for one of the site's slots comes before the caller is
// admitted again, so that a suspension stops what waits, and before any budget or record is
// spent. A call that is sure to be denied does not wait.
func (x *exchange) queue(ctx context.Context) error {
	subject := *x.subject
	subject.Policy = nil // it can only narrow, and is asked once
	for _, it := range x.items {
		if subject.Decide(it.call, &it.requirement.Requirement).Verdict == enforce.Deny {
			return nil
		}
	}
	defer x.waitForSite()()
	if fault := x.visit.Enter(ctx, x.agent.account.Site); fault != nil {
		return fault
	}
	return nil
}

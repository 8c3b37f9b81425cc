package operator

import (
	"context"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/wprest"
)

// withhold takes from an approval what only the agent's user may have been shown: the
// site's reply, and the stored values of plugins' fields. All that the call would write stays.
func (w *work) withhold(ctx context.Context, shown *ShownApproval) {
	if w.by.Person == nil || w.holdsAllOfItsUser(ctx, shown.Approval) {
		return
	}
	shown.Outcome.Reply, shown.Held.Stored, shown.Held.AgentPreview = nil, nil, approval.Preview{}
	session, preview := w.sight().session, &shown.Held.Preview
	withholdFields(session, preview, shown.Method, shown.Route)
	for i := range preview.Items {
		method, route, _ := strings.Cut(preview.Items[i].Call, " ")
		withholdFields(session, &preview.Items[i], method, route)
	}
}

// holdsAllOfItsUser reports whether the person is known to hold all that the approval's WordPress user does.
func (w *work) holdsAllOfItsUser(ctx context.Context, a *approval.Approval) bool {
	v := w.vouched(a, nil, nil)
	acting := w.runner.Account(v.Site, v.User)
	if acting == nil {
		return false
	}
	rules, err := acting.Map(ctx)
	return err == nil && rules.UserID == a.ActingUserID && enforce.Person{Own: w.rights.rules, Acting: rules}.DecideUnseen().Verdict == enforce.Allow
}

func withholdFields(session *ceilingmap.Session, p *approval.Preview, method, route string) {
	object := session.Target(&wprest.Call{Method: method, Route: route})
	if object.Kind == "" || object.Kind == ceilingmap.SiteSettings {
		return // Whoever sees such a call could make it, and WordPress would answer them with its object.
	}
	p.Kept = slices.DeleteFunc(p.Kept, func(field approval.Field) bool { return !session.ShowsField(object, field.Name) })
	for i, change := range p.Changes {
		if !session.ShowsField(object, change.Field) {
			p.Changes[i].From = nil
		}
	}
}

package operator

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file learns from WordPress what a person may do. Every action asks again, with the person's own credential.

const manageOptions = "manage_options"

// ErrNoAgent means that there is no agent of that name, or none at the person's site.
var ErrNoAgent = errors.New("no agent has that name")

// Refusal is an ErrNotAllowed that tells the person what they lack.
type Refusal struct {
	// Message is one or more whole sentences.
	Message string
	// Lacking is the capability that the person would need, if one can be named.
	Lacking string
}

func (r *Refusal) Error() string { return r.Message }
func (r *Refusal) Unwrap() error { return ErrNotAllowed }

// lacks refuses something, whose name can start a sentence, for want of a capability.
func lacks(what, capability string) *Refusal {
	return &Refusal{Message: enforce.PersonLacks(what, capability), Lacking: capability}
}

// hidden stands for something that exists, and that the person may not see. They get just the error for an unknown id.
type hidden struct{ error }

func (h hidden) Unwrap() error { return h.error }

// recordRefusal completes and keeps a record, if the error is the refusal of a person.
func (w *work) recordRefusal(record audit.Record, err error) {
	record.Decision = audit.Deny
	refusal, explained := errors.AsType[*Refusal](err)
	switch {
	case errors.As(err, new(hidden)):
		record.Reason, record.Detail = string(enforce.NotFound), "The person may not see it."
	case errors.Is(err, ErrNotAllowed):
		record.Reason, record.Detail = string(enforce.CapabilityNotPermitted), err.Error()
	default:
		return
	}
	if explained && refusal.Lacking != "" {
		record.RequiredCapabilities = []string{refusal.Lacking}
	}
	w.recordAfter(record)
}

// Rights is what a console should offer. Each action is checked again when it is taken.
type Rights struct {
	// Manage is the right to see, suspend and resume agents, to revoke their tokens and to read everybody's activity.
	Manage bool
}

// Rights asks WordPress, with one request, what a person may do. An operator of all sites may do everything.
func (o *Operator) Rights(ctx context.Context, by Actor) (Rights, error) {
	return readChecked(ctx, o, by, "person.rights", needsSettings, (*work).learnIfManages, func(w *work) (Rights, error) {
		return Rights{Manage: w.manages}, nil
	})
}

// learnIfManages sets w.manages. WordPress shows its settings to just those who hold manage_options, whatever their map of capabilities says.
func (w *work) learnIfManages(ctx context.Context) error {
	if w.by.Person == nil {
		w.manages = true
		return nil
	}
	theirs, err := w.accountOf(ctx, *w.by.Person)
	if err != nil {
		return err
	}
	reply, err := theirs.Ask(ctx, wprest.Get("/wp/v2/settings", "_fields", "title"))
	if fault, ok := errors.AsType[*site.Fault](err); err != nil && (!ok || !fault.Misbehaved) {
		return err
	}
	if err == nil && (reply.Status == http.StatusOK || reply.ErrorCode() == "rest_forbidden") {
		w.manages = reply.Status == http.StatusOK
		return nil
	}
	// A security plugin or a firewall has taken the route away.
	r, err := w.describe(ctx, *w.by.Person)
	w.manages = err == nil && r.holds(manageOptions)
	return err
}

// isAtSite reports whether an agent belongs to the person's site.
func (w *work) isAtSite(agent string) bool {
	return w.controls.SiteOf(agent) == w.by.Person.Site
}

// managesAgent needs learnIfManages to have run.
func (w *work) managesAgent(agent string) bool {
	return w.by.Person == nil || w.manages && w.isAtSite(agent)
}

// managesToken is managesAgent for a token. A connection stays with its person's site if its agent moves.
func (w *work) managesToken(token authn.Token) bool {
	if token.Connection == nil || w.by.Person == nil {
		return w.managesAgent(token.Agent)
	}
	return w.manages && token.Connection.Site == w.by.Person.Site
}

// managed returns the entries of the agents that the actor manages.
func managed[T any](w *work, byAgent map[string]T) map[string]T {
	kept := maps.Clone(byAgent)
	maps.DeleteFunc(kept, func(agent string, _ T) bool { return !w.managesAgent(agent) })
	return kept
}

// mustManage refuses a person without manage_options.
func (w *work) mustManage(ctx context.Context, what string) error {
	if err := w.learnIfManages(ctx); err != nil || w.manages {
		return err
	}
	return lacks(what, manageOptions)
}

// mayManage is mustManage for one agent. The right comes first, so that a refusal tells nothing of which agents there are.
func (w *work) mayManage(ctx context.Context, agent, what string) error {
	if w.by.Person == nil {
		return nil
	}
	if w.isAtSite(agent) {
		w.concerns = w.about(agent, w.concerns)
	}
	if err := w.mustManage(ctx, what); err != nil || w.isAtSite(agent) {
		return err
	}
	return hidden{ErrNoAgent}
}

// mayManageKnown is mayManage for an agent that a gateway's configuration must have. A command may have no configuration.
func (w *work) mayManageKnown(ctx context.Context, agent, what string) error {
	if err := w.mayManage(ctx, agent, what); err != nil {
		return err
	}
	if w.controls != nil && w.controls.Config != nil && w.controls.Config().Agents[agent] == nil {
		return ErrNoAgent
	}
	return nil
}

// mayRevoke is mayManage for the agent of a token.
func (w *work) mayRevoke(ctx context.Context, id string) error {
	if w.by.Person == nil {
		return nil
	}
	if err := w.mustManage(ctx, "Revoking a token"); err != nil {
		return err
	}
	token, err := w.store.Token(ctx, id)
	if errors.Is(err, store.ErrUnknownToken) || err == nil && !w.managesToken(authn.FromRow(token)) {
		return hidden{store.ErrUnknownToken}
	}
	return err
}

package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/wprest"
)

// Explanation is what the gateway would do with a request.
type Explanation struct {
	Verdict enforce.Verdict
	Reason  enforce.Reason
	Message string
	// Subject is nil if the request was refused before the site was asked.
	Subject *enforce.Subject
	// Calls holds the request's call, or the items of its batch, once they are resolved.
	Calls []ExplainedCall
}

// ExplainedCall is one call, what it needs and the decision on it.
type ExplainedCall struct {
	Call        *wprest.Call
	Requirement *ceilingmap.Requirement
	Decision    enforce.Decision
}

// ExplainOptions adjust [Explain]. The zero value is valid.
type ExplainOptions struct {
	// Policy is the one in the gateway's [Options], if it has one.
	Policy enforce.Policy
}

// Explain takes a request of the agent's through the steps that judge it. It may
// look objects up, but forwards nothing, records nothing and needs no state.
func Explain(ctx context.Context, cfg *config.Config, agent string, r *http.Request, options ExplainOptions) (*Explanation, error) {
	g := &Gateway{options: Options{Policy: options.Policy, Logger: slog.New(slog.DiscardHandler)}}
	current, err := newSetup(cfg, g.options)
	if err != nil {
		return nil, err
	}
	defer current.close()
	x := newExchange(current, audit.Operator)
	defer x.end()
	if x.agent, x.token = current.agents[agent], new(authn.Token); x.agent == nil {
		return nil, fmt.Errorf("no agent is named %q", agent)
	}
	x.adapter = &adapterDoor{explains: true}
	x.read = func() (*wprest.Call, error) { return wprest.Read(r, current.limits) }

	explanation := &Explanation{Verdict: enforce.Allow}
	if refused := g.rehearse(ctx, x, (*Gateway).read, (*Gateway).resolve, (*Gateway).foreseeReply, (*Gateway).decide, (*Gateway).refuseLosses, (*Gateway).validate); refused != nil {
		explanation.Verdict, explanation.Reason, explanation.Message = enforce.Deny, refused.reason, refused.message
	}
	explanation.Subject = x.subject
	for _, it := range x.items {
		if it.requirement != nil {
			explanation.Calls = append(explanation.Calls, ExplainedCall{it.call, &it.requirement.Requirement, it.decision})
		}
		if it.decision.Verdict == enforce.Hold && explanation.Verdict == enforce.Allow {
			explanation.Verdict, explanation.Reason, explanation.Message = enforce.Hold, it.decision.Reason, it.decision.Message
		}
	}
	return explanation, nil
}

// foreseeReply looks up the object of a read, which would otherwise be judged on its reply.
func (*Gateway) foreseeReply(ctx context.Context, x *exchange) error {
	it := x.items[0]
	if !it.call.Reads() || it.requirement.Rows == nil {
		return nil
	}
	return x.session.WithFacts(ctx, func() { it.requirement = x.session.Foresee(it.call) })
}

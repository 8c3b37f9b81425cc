package proxy

import (
	"context"
	"log/slog"
	"net/http"

	"wp-agent-gateway/internal/door/rest"
	"wp-agent-gateway/internal/pipeline"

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
	setup, err := pipeline.NewSetup(cfg, options.Policy, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer setup.Accounts.Close()
	found, err := rest.Explain(ctx, setup, agent, r)
	if err != nil {
		return nil, err
	}

	e := &Explanation{Verdict: enforce.Allow, Subject: found.Subject}
	for i, question := range found.Questions {
		e.Calls = append(e.Calls, ExplainedCall{question.Call, question.Requirement, found.Ruling.Calls[i]})
	}
	if refusal := found.Refusal; refusal != nil {
		e.Verdict, e.Reason, e.Message = enforce.Deny, refusal.Reason, refusal.Message
	} else if i := found.Ruling.First(enforce.Hold); i >= 0 {
		e.Verdict, e.Reason, e.Message = enforce.Hold, found.Ruling.Calls[i].Reason, found.Ruling.Calls[i].Message
	}
	return e, nil
}

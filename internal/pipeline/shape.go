package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/abilities"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
)

// answer is what became of a request that was sent.
type answer struct {
	// reply is as the agent may see it. It is nil if there was none, or it could not be passed on.
	reply    *site.Reply
	outcomes []outcome // by item
	// need is what a read of one object turns out to need, or nil.
	need *ceilingmap.Need
	// local is set when the reply is not the site's.
	local bool
}

// outcome is what became of one item.
type outcome struct {
	// reply is the item's own part of a batch's, or the whole reply. status is its status, or else the batch's.
	reply  *site.Reply
	status int
	// raw is the body of that reply before it was shaped.
	raw    jsontext.Value
	effect site.Effect
}

// shapeReply cuts the site's reply down to the ceiling. With an error, the answer has only the effects.
func shapeReply(ctx context.Context, j *judgement, out *outbound, reply *site.Reply, failure error) (a *answer, err error) {
	switch {
	case failure != nil:
		return j.unanswered(effectOfFailure(failure)), failure
	case j.channel != nil:
		a, err = shapeFromChannel(j.resolution, reply)
	case j.isBatch:
		a, err = shapeBatch(ctx, j.resolution, out.plans, reply)
	default:
		a, err = shapeOne(ctx, j.resolution, out.plans[0], reply)
	}
	if err != nil {
		return j.unanswered(site.MayHaveRun), err
	}
	a.local = out.local
	return a, nil
}

// unanswered gives each write the same effect.
func (r *resolution) unanswered(effect site.Effect) *answer {
	a := &answer{outcomes: make([]outcome, len(r.items))}
	for i, it := range r.items {
		if it.requirement.Write {
			a.outcomes[i].effect = effect
		}
	}
	return a
}

func shapeOne(ctx context.Context, r *resolution, plan *shape.Plan, sent *site.Reply) (*answer, error) {
	reply, need, err := r.shaper().Reply(ctx, plan, sent)
	if err != nil {
		return nil, err
	}
	o := outcome{reply: reply, status: reply.Status}
	if sent.JSON {
		o.raw = sent.Body
	}
	o.effect = r.effectOf(r.items[0], o)
	abilities.ExplainFailure(reply, r.items[0].leftAsText)
	if o.effect == site.MayHaveRun && o.status >= http.StatusInternalServerError {
		WarnOfUnknown(reply)
	}
	return &answer{reply: reply, outcomes: []outcome{o}, need: need}, nil
}

func shapeBatch(ctx context.Context, r *resolution, plans []*shape.Plan, sent *site.Reply) (*answer, error) {
	reply, replies, err := r.shaper().Batch(ctx, plans, sent)
	if err != nil {
		return nil, err
	}
	var responses []jsontext.Value
	if sent.Status < http.StatusBadRequest {
		responses = slices.Collect(rawjson.Elements(rawjson.At(sent.Body, "responses")))
	}
	a := &answer{reply: reply, outcomes: make([]outcome, len(r.items))}
	for i, it := range r.items {
		o := outcome{reply: replies[i], status: cmp.Or(replies[i], reply).Status, raw: rawjson.At(at(responses, i), "body")}
		o.effect = r.effectOf(it, o)
		a.outcomes[i] = o
	}
	return a, nil
}

func shapeFromChannel(r *resolution, sent *site.Reply) (*answer, error) {
	reply, effect, err := r.channel.Shape(sent, r.writes(), r.subject.Offers)
	if err != nil {
		return nil, err
	}
	o := outcome{reply: reply, status: reply.Status}
	if r.writes() {
		o.effect = effect
	}
	return &answer{reply: reply, outcomes: []outcome{o}}, nil
}

// WarnOfUnknown adds to WordPress's own error what it does not say: that it may have saved first.
func WarnOfUnknown(reply *site.Reply) {
	if !reply.JSON {
		return
	}
	fields := rawjson.Members(reply.Body)
	if message := rawjson.String(fields.Get("message")); message != "" {
		fields.Replace("message", rawjson.Quote(message+" "+AdviceUnknown))
		fields.Replace("data", append(rawjson.Members(fields.Get("data")).Without("outcome"), rawjson.Member{Name: "outcome", Value: rawjson.Quote("unknown")}).Value())
		reply.Body = fields.Value()
	}
}

package pipeline

import (
	"context"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
)

// judgement is a resolution with enforce's ruling on it.
type judgement struct {
	*resolution
	ruling enforce.Ruling
}

// decide returns the judgement along with the refusal of a request that it denies.
func decide(ctx context.Context, r *resolution) (*judgement, error) {
	var tool *ceilingmap.Requirement
	if r.tool != nil {
		tool = r.tool.Least
	}
	j := &judgement{resolution: r}
	// A policy notes the facts that it lacks, as the rules do.
	judge := func() { j.ruling = r.subject.Judge(tool, r.questions()...) }
	err := r.session.WithFacts(ctx, judge)
	if err == nil && len(r.items) == 1 && j.ruling.Calls[0].Policy != "" {
		// A policy's answer tells of the object, so it comes only after the right to see that.
		if err = foreseeReply(ctx, r); err == nil {
			err = r.session.WithFacts(ctx, judge)
		}
	}
	if err != nil {
		return j, err
	}
	if j.ruling.Offer.Verdict != enforce.Allow {
		return j, refusalOf(j.ruling.Offer)
	}
	if i := j.ruling.First(enforce.Deny); i >= 0 {
		return j, j.refusalAt(i)
	}
	return j, nil
}

func (r *resolution) questions() []enforce.Question {
	questions := make([]enforce.Question, len(r.items))
	for i, it := range r.items {
		questions[i] = enforce.Question{Call: it.call, Requirement: &it.requirement.Requirement}
	}
	return questions
}

// refusalAt is the refusal for the decision on an item.
func (j *judgement) refusalAt(i int) *Refusal {
	refusal := refusalOf(j.ruling.Calls[i]).about(j.submission, i)
	if !j.isBatch && refusal.Reason == enforce.NotFound {
		refusal.SiteError = j.items[i].requirement.Missing
	}
	return refusal
}

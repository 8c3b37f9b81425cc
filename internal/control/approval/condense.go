package approval

import (
	"context"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/delta"
	"wp-agent-gateway/internal/wp/snapshot"
)

// surroundings is how much unchanged text stays on either side of a condensed edit.
const surroundings = 1 << 10

// Condense keeps, of an edit to a long text that has run, only the part that changed.
// The approval would otherwise hold that text three times, for as long as it is kept.
func (q *Queue) Condense(ctx context.Context, id string) error {
	return q.rewriteLarge(ctx, id, func(held *Held) bool { return held.Preview.condense() })
}

func (p *Preview) condense() (condensed bool) {
	for i, change := range p.Changes {
		if change.From.Kind() == '"' && change.To.Kind() == '"' && min(len(change.From), len(change.To)) > snapshot.LongText {
			p.Changes[i].From, p.Changes[i].To = differingParts(rawjson.String(change.From), rawjson.String(change.To))
			condensed = true
		}
	}
	for i := range p.Items {
		condensed = p.Items[i].condense() || condensed
	}
	return condensed
}

// differingParts cuts the start and the end that two texts share.
func differingParts(a, b string) (jsontext.Value, jsontext.Value) {
	head, tail := delta.CommonPrefix(a, b), 0
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	head, tail = max(head-surroundings, 0), max(tail-surroundings, 0)
	for head > 0 && !utf8.RuneStart(a[head]) {
		head--
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	part := func(text string) jsontext.Value {
		text = text[head : len(text)-tail]
		if head > 0 {
			text = "[…]" + text
		}
		if tail > 0 {
			text += "[…]"
		}
		return rawjson.Quote(text)
	}
	return part(a), part(b)
}

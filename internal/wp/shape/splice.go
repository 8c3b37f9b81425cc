package shape

import (
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/rawjson"
)

// splice is the short way for a reply that loses nothing: it copies the bytes, and changes only the links of its rows.
// It returns nil for a reply that has to be taken apart.
func (s *pass) splice(p *Plan, body document) jsontext.Value {
	if body.outline == nil || s.filters || len(p.added) > 0 || !p.requirement.Rows.PassWhole() {
		return nil
	}
	return s.appendSpliced(s.bufferFor(body.value), body.outline, nil)
}

// bufferFor leaves room for the gateway's address to be the longer.
func (s *pass) bufferFor(body []byte) []byte { return inflight.Buffer(s.ctx, len(body)+len(body)/8) }

// appendSpliced returns nil if there are links elsewhere than in a row's own _links.
// firstHints, unless nil, takes the place of the first targetHints.
func (s *pass) appendSpliced(out []byte, outline *rawjson.Outline, firstHints jsontext.Value) []byte {
	text, marks := outline.Text(), outline.Marks()
	copied, last := outline.Span()
	inRow := outline.RowPath()
	inLink := inRow.InObject().InArray().InObject()
	var inLinks bool
	var href rawjson.Mark
	for _, member := range marks {
		start, end := member.Span()
		switch name := member.Name(text); {
		case string(name) == "_embedded", string(name) == "schema", string(name) == "_links" && member.Path != inRow:
			return nil
		case member.Path == inRow:
			inLinks = string(name) == "_links"
		case !inLinks:
		case string(name) == "href" && member.Path == inLink:
			out, copied, href = s.appendHref(append(out, text[copied:start]...), text[start:end]), end, member
		case string(name) != "targetHints" || !s.Subject.Bounded():
		case member.Follows(href):
			hints := text[start:end]
			if firstHints != nil {
				hints, firstHints = firstHints, nil
			}
			from, to := href.Span()
			out, copied = s.appendHints(append(out, text[copied:start]...), hints, text[from:to]), end
		default:
			return nil
		}
	}
	return append(out, text[copied:last]...)
}

// appendPublic is the short way for a published post in a list that is filtered. It returns nil for a row that has to be taken apart.
func (s *pass) appendPublic(out []byte, p *Plan, row rawjson.Object) []byte {
	public, known := p.requirement.PublicRow(row)
	switch {
	case !known:
		return out // The pass runs again once the visitor has been asked.
	case public.Outline == nil:
		return nil
	}
	return s.appendSpliced(rawjson.AppendComma(out), public.Outline, public.Hints)
}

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
	text, copied := body.value, 0
	out := inflight.Buffer(s.ctx, len(text)+len(text)/8) // the gateway's address may be the longer
	inRow := body.outline.RowPath()
	inLink := inRow.InObject().InArray().InObject()
	var inLinks bool
	var href rawjson.Mark
	for name, member := range body.outline.Members() {
		start, end := member.Span()
		switch {
		case string(name) == "_embedded", string(name) == "schema", string(name) == "_links" && member.Path != inRow:
			return nil
		case member.Path == inRow:
			inLinks = string(name) == "_links"
		case !inLinks || member.Path != inLink:
		case string(name) == "href":
			out, copied, href = s.appendHref(append(out, text[copied:start]...), text[start:end]), end, member
		case !s.Subject.Bounded():
		case member.Follows(href):
			from, to := href.Span()
			out, copied = s.appendHints(append(out, text[copied:start]...), text[start:end], text[from:to]), end
		default:
			return nil
		}
	}
	return append(out, text[copied:]...)
}

package shape

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
)

// pass is one run over a reply, with the facts that the session has so far.
type pass struct {
	*Shaper
	ctx context.Context
	// plan is that of the call itself. An embed has another.
	plan *Plan
	// filters is set when the reply was made for a user who may see more than the subject.
	filters bool
	// isRepeat is set after a look-up.
	isRepeat bool
	// inEmbed is set while an embedded object is being shaped.
	inEmbed bool
	embeds  map[string]jsontext.Value // by link
	// offers holds what is known only for this pass, and [Shaper.Offers] the rest.
	offers Offers
	// siteRoot and ownRoot start a link into the API, the site's and the gateway's, as PHP writes it in JSON.
	siteRoot, ownRoot []byte
}

// maxLinkDepth reaches the links of the index's routes, and of a batch of a plugin's own.
const maxLinkDepth = 3

// document is a body, taken apart once for all the passes over it. A pass changes only copies of its members.
type document struct {
	value jsontext.Value
	// outline may be nil.
	outline *rawjson.Outline
	isApart bool
	members rawjson.Object // of an object
	rows    []rawjson.Row  // of an array
}

// takeApart also gives the rules, unless they are nil, the facts in the rows. That spares look-ups.
func (d *document) takeApart(rules *ceilingmap.Rows) {
	switch {
	case d.isApart:
		return
	case d.outline == nil:
		d.members, d.rows = rawjson.Members(d.value), rawjson.Rows(d.value)
	case d.value.Kind() == '{':
		d.members = d.outline.Rows()[0].Members
	default:
		d.rows = d.outline.Rows()
	}
	d.isApart = true
	if rules == nil {
		return
	}
	if d.members != nil {
		rules.Learn(d.members)
		rules.Learn(rawjson.Members(d.members.Get("previous"))) // of a deletion
	}
	for _, row := range d.rows {
		rules.Learn(row.Members)
	}
}

func (s *pass) body(p *Plan, body document) (jsontext.Value, *ceilingmap.Need) {
	rows, fields := p.requirement.Rows, slices.Clone(body.members)
	switch {
	case rows != nil && rows.Keyed:
		kept := slices.DeleteFunc(fields, func(m rawjson.Member) bool { return !s.Subject.MaySee(rows.Need(0, m.Name)) })
		return s.row(p, kept).Value(), nil
	case body.value.Kind() == '[':
		return s.list(p, body), nil
	case body.value.Kind() != '{':
		return body.value, nil
	}
	need := s.needOfObject(p, body)
	if need != nil && !s.Subject.MayBeOffered(*need) {
		return nil, need // nothing more is looked up for an object that will be refused
	}
	return s.row(p, fields).Value(), need
}

// needOfObject returns what seeing a body needs. It is nil unless that is one object, and is still to be judged.
func (s *pass) needOfObject(p *Plan, body document) *ceilingmap.Need {
	if body.value.Kind() != '{' || p.requirement.Rows == nil || p.requirement.Write || s.plan.byVisitor || s.inEmbed && !s.filters {
		return nil
	}
	var need ceilingmap.Need
	find := func() { need = s.needToSee(p, body.members) }
	if !s.siteHasJudged() {
		find()
	} else if !s.Session.WithKnownFacts(find) {
		return nil // A look-up would only repeat the site's own check.
	}
	return &need
}

func (s *pass) needToSee(p *Plan, row rawjson.Object) ceilingmap.Need {
	id := rawjson.Int(row.Get("id"))
	need := p.requirement.Rows.Need(id, "")
	if s.filters && s.Subject.MaySee(need) {
		if more := p.requirement.VisitorNeed(id); !s.Subject.MaySee(more) {
			return more
		}
	}
	return need
}

func (s *pass) list(p *Plan, body document) jsontext.Value {
	hasPublicRows := s.filters && !s.inEmbed && p.requirement.HasPublicRows()
	out := []byte{'['}
	// A pass that leaves out the public rows should not hold room for them while the visitor is asked.
	if !hasPublicRows || s.isRepeat {
		out = append(s.bufferFor(body.value), '[')
	}
	var fields rawjson.Object
	for _, row := range body.rows {
		if hasPublicRows {
			if longer := s.appendPublic(out, p, row.Members); longer != nil {
				out = longer
				continue
			}
		}
		if p.requirement.Rows != nil && s.filters && !s.Subject.MaySee(s.needToSee(p, row.Members)) {
			continue
		}
		out = rawjson.AppendComma(out)
		if row.Members == nil {
			out = append(out, row.Value...)
		} else {
			fields = append(fields[:0], row.Members...)
			out = s.row(p, fields).AppendTo(out)
		}
	}
	return append(out, ']')
}

// row shapes one object of the kind that the call is about.
func (s *pass) row(p *Plan, fields rawjson.Object) rawjson.Object {
	if s.filters {
		if rows := p.requirement.Rows; rows != nil {
			rows.Trim(fields, s.Subject.Can)
		}
		fields = p.requirement.Screen(fields)
		for _, path := range p.requirement.Hide {
			fields = without(fields, strings.Split(path, "."))
		}
		if previous := fields.Get("previous"); previous.Kind() == '{' && p.call.Method == http.MethodDelete {
			fields.Replace("previous", s.row(p, rawjson.Members(previous)).Value()) // what the deletion removed
		}
	}
	return s.object(p, p.requirement.Rows.Conceal(fields).Without(p.added...), 0)
}

// without takes a path out of an object. The step * takes every element of a list.
func without(fields rawjson.Object, path []string) rawjson.Object {
	inner := fields.Get(path[0])
	switch {
	case len(path) == 1:
		return fields.Without(path[0])
	case path[1] == "*" && len(path) > 2 && inner.Kind() == '[':
		rows := slices.Collect(rawjson.Elements(inner))
		for i, row := range rows {
			if row.Kind() == '{' {
				rows[i] = without(rawjson.Members(row), path[2:]).Value()
			}
		}
		fields.Replace(path[0], rawjson.Array(rows))
	case inner.Kind() == '{':
		fields.Replace(path[0], without(rawjson.Members(inner), path[1:]).Value())
	}
	return fields
}

// object shapes the links of an object, and of those within it.
func (s *pass) object(p *Plan, fields rawjson.Object, depth int) rawjson.Object {
	links := fields.Get("_links")
	if embedded := fields.Get("_embedded"); embedded != nil {
		fields.Replace("_embedded", s.embedded(links, embedded))
		if string(fields.Get("_embedded")) == "{}" {
			fields = fields.Without("_embedded")
		}
	}
	for i, field := range fields {
		switch field.Name {
		case "_links":
			fields[i].Value = s.links(p, links)
		case "schema":
			fields[i].Value = s.schema(field.Value)
		case "_embedded", "meta":
		default:
			fields[i].Value = s.nested(p, field.Value, depth+1)
		}
	}
	return fields
}

func (s *pass) nested(p *Plan, value jsontext.Value, depth int) jsontext.Value {
	kind := value.Kind()
	if kind != '{' && kind != '[' || depth > maxLinkDepth || !bytes.Contains(value, []byte(`links"`)) {
		return value
	}
	if kind == '{' {
		return s.object(p, rawjson.Members(value), depth).Value()
	}
	var elements []jsontext.Value
	for element := range rawjson.Elements(value) {
		elements = append(elements, s.nested(p, element, depth+1))
	}
	return rawjson.Array(elements)
}

// schema points the links of a route's JSON Hyper-Schema at the gateway.
func (s *pass) schema(schema jsontext.Value) jsontext.Value {
	fields := rawjson.Members(schema)
	links := slices.Collect(rawjson.Elements(fields.Get("links")))
	if links == nil {
		return schema
	}
	for i, link := range links {
		links[i] = s.appendLink(nil, link)
	}
	fields.Replace("links", rawjson.Array(links))
	return fields.Value()
}

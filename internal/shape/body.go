package shape

import (
	"bytes"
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
	embeds map[string]jsontext.Value // by link
}

// maxLinkDepth reaches the links of the index's routes, and of a batch of a plugin's own.
const maxLinkDepth = 3

func (s *pass) body(p *Plan, body jsontext.Value) (jsontext.Value, *ceilingmap.Need) {
	rows := p.requirement.Rows
	switch {
	case rows != nil && rows.Keyed:
		kept := slices.DeleteFunc(rawjson.Members(body), func(m rawjson.Member) bool { return !s.sees(rows.Need(0, m.Name)) })
		return s.object(p, kept, 0), nil
	case body.Kind() == '[':
		var kept []jsontext.Value
		for row := range rawjson.Elements(body) {
			fields := rawjson.Members(row)
			if rows != nil && s.Subject.Bounded() && !s.sees(rows.Need(rawjson.Int(fields.Get("id")), "")) {
				continue
			}
			if row.Kind() == '{' {
				row = s.row(p, fields)
			}
			kept = append(kept, row)
		}
		return rawjson.Array(kept), nil
	case body.Kind() != '{':
		return body, nil
	case rows == nil || p.requirement.Write:
		return s.row(p, rawjson.Members(body)), nil
	}
	fields := rawjson.Members(body)
	need := rows.Need(rawjson.Int(fields.Get("id")), "")
	return s.row(p, fields), &need
}

func (s *pass) sees(need ceilingmap.Need) bool {
	return !s.Subject.Bounded() || need.MetBy(s.Subject.CanAlone)
}

// row shapes one object of the kind that the call is about.
func (s *pass) row(p *Plan, fields rawjson.Object) jsontext.Value {
	if s.Subject.Bounded() {
		if rows := p.requirement.Rows; rows != nil {
			rows.Trim(fields, s.Subject.Can)
		}
		for _, path := range p.requirement.Hide {
			fields = without(fields, strings.Split(path, "."))
		}
		if previous := fields.Get("previous"); previous.Kind() == '{' && p.requirement.Rows != nil {
			fields.Replace("previous", s.row(p, rawjson.Members(previous))) // what a deletion removed
		}
		if s.withholdRendering(p, fields); p.call.Method == http.MethodDelete {
			s.blankDeleted(fields)
		}
	}
	return s.object(p, fields.Without(p.added...), 0)
}

func without(fields rawjson.Object, path []string) rawjson.Object {
	if len(path) == 1 {
		return fields.Without(path[0])
	}
	fields.Replace(path[0], without(rawjson.Members(fields.Get(path[0])), path[1:]).Value())
	return fields
}

// object shapes the links of an object, and of those within it.
func (s *pass) object(p *Plan, fields rawjson.Object, depth int) jsontext.Value {
	links := fields.Get("_links")
	if embedded := fields.Get("_embedded"); embedded != nil {
		if fields.Replace("_embedded", s.embedded(links, embedded)); string(fields.Get("_embedded")) == "{}" {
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
	return fields.Value()
}

func (s *pass) nested(p *Plan, value jsontext.Value, depth int) jsontext.Value {
	kind := value.Kind()
	if kind != '{' && kind != '[' || depth > maxLinkDepth || !bytes.Contains(value, []byte(`links"`)) {
		return value
	}
	if kind == '{' {
		return s.object(p, rawjson.Members(value), depth)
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
		links[i] = s.link(link)
	}
	fields.Replace("links", rawjson.Array(links))
	return fields.Value()
}

package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/internal/text/nearest"
)

// decoder fills the settings from YAML nodes. It goes on past a fault, and
// records in a tree of places where each value stood.
type decoder struct {
	*report
	dir             string // where relative paths start
	needCredentials bool
	valuesRead      int
	// paths are all that the file names. With onlyListing, none is opened.
	paths       []string
	onlyListing bool
}

func (d *decoder) value(node *yaml.Node, out reflect.Value, f field, at *place) {
	node = target(node)
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		d.fail(at, "YAML tags are not supported; put quotes around a value that starts with !")
	}
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		d.value(node, out.Elem(), f, at)
	case reflect.Map:
		d.named(node, out, at)
	case reflect.Slice:
		d.list(node, out, f, at)
	case reflect.Struct:
		if f.secret {
			d.secret(node, out, f, at)
		} else {
			d.section(node, out, at)
		}
	default:
		if err := d.scalar(node, out, f); err != nil {
			d.fail(at, "%v", err)
		}
	}
}

// section reads a mapping whose keys are a struct's.
func (d *decoder) section(node *yaml.Node, out reflect.Value, at *place) {
	fields := fieldsOf(out.Type())
	keys := keysOf(fields)
	values := map[string]*yaml.Node{}
	for _, e := range d.entries(node, at, 0) {
		if slices.Contains(keys, e.key) {
			values[e.key] = e.value
			at.add(e.key, e.line)
		} else {
			d.unknownKey(e, out.Type(), at)
		}
	}
	for _, f := range fields {
		into, here := out.Field(f.index), at.at(f.key)
		switch file := values[f.key+fileSuffix]; {
		case f.secret && file != nil && here.written:
			d.fail(here, "%s is set too; keep one of the two", f.key+fileSuffix)
		case f.secret && file != nil:
			d.secretFile(target(file), into, f, at.at(f.key+fileSuffix))
		case here.written:
			d.value(values[f.key], into, f, here)
		case f.required && values[f.or] == nil:
			d.fail(here, "missing; %s", howToAdd(f, into.Kind()))
			at.attach(f.key, here)
		case f.fallback != "" || into.Kind() == reflect.Struct && !f.secret:
			d.value(defaultNode(f, into.Kind()), into, f, here)
		}
	}
}

func (d *decoder) unknownKey(e entry, section reflect.Type, at *place) {
	keys := keysOf(fieldsOf(section))
	meant, near := nearest.Name(e.key, keys)
	switch here := at.on(e.line); {
	case near:
		d.fail(here, "unknown key %q; did you mean %q?", e.key, meant)
		if !at.at(meant).written {
			// Spare the operator a second error saying that it is missing.
			at.attach(meant, &place{line: e.line, failed: true})
		}
	case isNull(e.value):
		// In { }, a comma turns the rest of a password into a key like this.
		d.fail(here, "unknown key with no value; put quotes around a value that holds a comma, or use one of %s", strings.Join(keys, ", "))
	default:
		d.fail(here, "unknown key %q; check its indentation, or use one of %s", e.key, strings.Join(keys, ", "))
	}
}

// named reads a mapping whose keys are the operator's own names.
func (d *decoder) named(node *yaml.Node, out reflect.Value, at *place) {
	out.Set(reflect.MakeMap(out.Type()))
	for _, e := range d.entries(node, at, 0) {
		element := reflect.New(out.Type().Elem()).Elem()
		d.value(e.value, element, field{}, at.add(e.key, e.line))
		out.SetMapIndex(reflect.ValueOf(e.key), element)
	}
}

// list never leaves a written list nil. A key with no value is an empty list,
// except where an empty one would switch a safeguard off.
func (d *decoder) list(node *yaml.Node, out reflect.Value, f field, at *place) {
	out.Set(reflect.MakeSlice(out.Type(), 0, 0))
	if f.single && node.Kind == yaml.ScalarNode {
		node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
	}
	switch {
	case isNull(node):
		if f.required || f.fallback != "" {
			d.fail(at, "has no value; list its entries, or write [] for none")
		}
	case node.Kind != yaml.SequenceNode:
		d.fail(at, "expected a list; %s", shapeRemedy(node, `write [one, two], or start each entry's line with "- "`))
	case d.countValues(len(node.Content), at):
		out.Set(reflect.MakeSlice(out.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.value(item, out.Index(i), field{path: f.path}, at.addItem(i, item.Line))
		}
	}
}

func howToAdd(f field, kind reflect.Kind) string {
	switch {
	case f.secret:
		return `add "` + f.key + `: ${NAME}" or ` + f.key + fileSuffix
	case kind == reflect.Slice && !f.single:
		return "add it, as [] if there is really none"
	default:
		return "add it"
	}
}

// defaultNode is what an absent key stands for.
func defaultNode(f field, kind reflect.Kind) *yaml.Node {
	switch kind {
	case reflect.Struct:
		return &yaml.Node{Kind: yaml.MappingNode}
	case reflect.Slice:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for text := range strings.SplitSeq(f.fallback, ",") {
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: text})
		}
		return list
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: f.fallback}
	}
}

const fileSuffix = "_file"

// field is one key of a section, as its struct tags describe it.
type field struct {
	key        string
	index      int
	fallback   string
	required   bool
	or         string // a key that may stand in for a required one
	path       bool
	size       bool
	zero       bool // a number that may be 0
	single     bool
	lines      bool // a text that may have several
	secret     bool
	credential bool // a site's or a webhook's, which LoadWithoutCredentials can do without
}

func fieldsOf(section reflect.Type) []field {
	var fields []field
	for i := range section.NumField() {
		f := section.Field(i)
		tag, ok := f.Tag.Lookup("key")
		if !ok {
			continue
		}
		words := strings.Split(tag, ",")
		fields = append(fields, field{
			key:        words[0],
			index:      i,
			fallback:   f.Tag.Get("default"),
			required:   slices.Contains(words[1:], "required"),
			or:         f.Tag.Get("or"),
			path:       slices.Contains(words[1:], "path"),
			size:       slices.Contains(words[1:], "size"),
			zero:       slices.Contains(words[1:], "zero"),
			single:     slices.Contains(words[1:], "single"),
			lines:      slices.Contains(words[1:], "lines"),
			secret:     f.Type == reflect.TypeFor[Secret](),
			credential: section == reflect.TypeFor[User]() || section == reflect.TypeFor[Header]() || section == reflect.TypeFor[Webhook](),
		})
	}
	return fields
}

func keysOf(fields []field) []string {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
		if f.secret {
			keys = append(keys, f.key+fileSuffix)
		}
	}
	return keys
}

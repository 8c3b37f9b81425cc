package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Aliases let a small file stand for a huge one, so the work is bounded too.
const (
	mostValues   = 500_000
	deepestMerge = 32
)

// entry is one key of a mapping and its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries lists a mapping's keys with "<<" merges applied: its own keys win,
// then those of the earlier merge. A key with no value is an empty mapping.
func (d *decoder) entries(node *yaml.Node, at *place, depth int) []entry {
	node = target(node)
	switch {
	case !d.countValues(1+len(node.Content), at) || isNull(node):
		return nil
	case depth > deepestMerge:
		d.fail(at, `"<<" merges go round in a circle or more than %d deep; write the keys out`, deepestMerge)
		return nil
	case node.Kind != yaml.MappingNode:
		d.fail(at, `expected keys and values; %s`, shapeRemedy(node, `write one "key: value" a line, indented, with a space after the colon`))
		return nil
	}
	var own, merged []entry
	firstLine := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, here := target(pair[0]), at.on(pair[0].Line)
		if err := checkCharacters(key.Value); err != nil {
			d.fail(here, "in a key, %v", err)
			continue
		}
		switch first, repeated := firstLine[key.Value]; {
		case key.Kind != yaml.ScalarNode || key.Value == "":
			d.fail(here, "a key is not a name; write a plain name before the colon")
		case strings.Contains(key.Value, ":") && key.Style == 0:
			d.fail(here, "a key holds a colon; put a space between the colon and the value, or quotes around the key")
		case strings.Contains(key.Value, "${"):
			d.fail(here, "${NAME} works only in values; write the key out")
		case repeated:
			d.fail(here, "%q is already set on line %d; %s", key.Value, first, repeatRemedy(pair[1]))
		case isMerge(key):
			firstLine[key.Value] = here.line
			merged = d.merge(pair[1], at, depth+1)
		default:
			firstLine[key.Value] = here.line
			own = append(own, entry{key.Value, here.line, pair[1]})
		}
	}
	for _, e := range merged {
		if _, overridden := firstLine[e.key]; !overridden {
			firstLine[e.key] = e.line
			own = append(own, e)
		}
	}
	return own
}

func (d *decoder) merge(node *yaml.Node, at *place, depth int) []entry {
	sources := []*yaml.Node{node}
	if list := target(node); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	var merged []entry
	for _, source := range sources {
		merged = append(merged, d.entries(source, at, depth)...)
	}
	return merged
}

// countValues adds up the values read, and reports whether reading may go on.
func (d *decoder) countValues(values int, at *place) bool {
	if d.valuesRead <= mostValues && d.valuesRead+values > mostValues {
		d.fail(at.on(at.line), "the file stands for more than %d values; use fewer aliases", mostValues)
	}
	d.valuesRead += values
	at.failed = at.failed || d.valuesRead > mostValues
	return d.valuesRead <= mostValues
}

// repeatRemedy keeps a pasted section from taking the place of the one that it was meant to add to.
func repeatRemedy(value *yaml.Node) string {
	if target(value).Kind == yaml.MappingNode {
		return "merge the two"
	}
	return "keep one of the two"
}

// shapeRemedy prefers a cause that the operator cannot see to the usual remedy.
func shapeRemedy(node *yaml.Node, usual string) string {
	if err := checkCharacters(node.Value); err != nil {
		return err.Error()
	}
	return usual
}

// target follows an alias.
func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool  { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
func isMerge(node *yaml.Node) bool { return node.Tag == "!!merge" }

package configfile

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Text is a value that the configuration reads as just this text, with no variable in it.
func Text(text string) *yaml.Node { return name(strings.ReplaceAll(text, "$", "$$")) }

func name(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// List is a list of texts on one line.
func List(texts []string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range texts {
		list.Content = append(list.Content, Text(text))
	}
	return list
}

// Literal is a value written in YAML. The source must be a constant.
func Literal(source string) *yaml.Node {
	document, err := parse([]byte(source))
	if err != nil {
		panic(err)
	}
	return document.Content[0]
}

// Get returns the text under the keys as [Text] would be given it, and whether there is any value.
func (e *Edit) Get(keys ...string) (text string, found bool) {
	node := e.find(keys)
	if node == nil {
		return "", false
	}
	return strings.ReplaceAll(node.Value, "$$", "$"), true
}

func (e *Edit) find(keys []string) *yaml.Node {
	document, err := parse(e.content)
	if err != nil {
		return nil
	}
	node := document.Content[0]
	for i := 0; node != nil && i < len(keys); i++ {
		node = lookUp(node, keys[i])
	}
	return node
}

// Set puts a value under the keys, and makes the sections that are missing. It changes nothing
// else: what shared the value's section through an alias gets a copy of it as it was.
func (e *Edit) Set(value *yaml.Node, keys ...string) {
	if old := e.find(keys); old != nil && old.Kind == yaml.ScalarNode && value.Kind == yaml.ScalarNode && old.Value == value.Value {
		return
	}
	e.set(value, keys, unshare)
}

// FillEach gives the key to each entry of a top-level section that lacks it. Entries that share their keys go on doing so.
func (e *Edit) FillEach(section, key, text string) {
	all := e.find([]string{section})
	if all == nil {
		return
	}
	for entry := range entries(all) {
		if keys := []string{section, entry, key}; e.find(keys) == nil {
			e.set(Text(text), keys, func(_, _ *yaml.Node) {})
		}
	}
}

// set edits the tree of nodes. Writing that out afresh would drop blank lines and move comments, so
// the same change is also made to the text, which is taken if it means just what the tree does.
func (e *Edit) set(value *yaml.Node, keys []string, beforeChanging func(document, node *yaml.Node)) {
	if e.err != nil {
		return
	}
	document, err := parse(e.content)
	if err != nil {
		e.err = fmt.Errorf(`%s is not valid YAML; "gateway check" says why`, e.path)
		return
	}
	comments := commentsIn(document)
	section := document.Content[0]
	var old *yaml.Node
	for {
		if old = ownValue(section, keys[0]); old != nil {
			beforeChanging(document, old)
		}
		if old == nil || old.Kind != yaml.MappingNode || len(keys) == 1 {
			break
		}
		section, keys = old, keys[1:]
	}
	for _, key := range slices.Backward(keys[1:]) {
		value = pair(key, value)
	}
	spliced := splice(e.content, document, section, keys[0], value)
	if old == nil {
		section.Content = append(section.Content, name(keys[0]), value)
	} else {
		old.Kind, old.Style, old.Tag, old.Value, old.Content = value.Kind, value.Style, value.Tag, value.Value, value.Content
	}
	if e.content, e.err = encode(document); e.err == nil && sameMeaning(spliced, e.content) {
		e.content = spliced
	}
	for _, comment := range comments {
		if e.err == nil && !bytes.Contains(e.content, []byte(comment)) {
			e.err = fmt.Errorf("%s cannot be edited without losing a comment; write its sections one key a line, without aliases", e.path)
		}
	}
}

func pair(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name(key), value}}
}

// parse returns the document that has the settings. A stray "---" makes an empty one.
func parse(content []byte) (*yaml.Node, error) {
	documents := yaml.NewDecoder(bytes.NewReader(content))
	for {
		document := new(yaml.Node)
		if err := documents.Decode(document); err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			return document, nil
		}
	}
}

func encode(node *yaml.Node) ([]byte, error) {
	return yaml.Dump(node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
}

func sameMeaning(a, b []byte) bool {
	var meanings [2]any
	for i, content := range [][]byte{a, b} {
		if document, err := parse(content); err != nil || document.Decode(&meanings[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(meanings[0], meanings[1])
}

func commentsIn(document *yaml.Node) (lines []string) {
	walk(document, func(node *yaml.Node) {
		for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
			lines = append(lines, strings.TrimSpace(line))
		}
	})
	return lines
}

// walk visits a node and all that is written inside it. It follows no alias.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	for _, child := range node.Content {
		walk(child, visit)
	}
	visit(node)
}

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries lists a section's keys and values: its own, and then those that "<<" merges in. The first of a name counts.
func entries(section *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) { yieldEntries(section, yield) }
}

func yieldEntries(section *yaml.Node, yield func(string, *yaml.Node) bool) bool {
	section = target(section)
	merged := section.Content // of a list, as in "<<: [*a, *b]"
	if section.Kind == yaml.MappingNode {
		merged = nil
		for entry := range slices.Chunk(section.Content, 2) {
			if entry[0].Tag == "!!merge" {
				merged = append(merged, entry[1])
			} else if !yield(target(entry[0]).Value, target(entry[1])) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(merged, func(source *yaml.Node) bool { return !yieldEntries(source, yield) })
}

func lookUp(section *yaml.Node, key string) *yaml.Node {
	for found, value := range entries(section) {
		if found == key {
			return value
		}
	}
	return nil
}

// written returns the key and the value as they stand in the section itself, or nils.
func written(section *yaml.Node, key string) (_, value *yaml.Node) {
	for entry := range slices.Chunk(section.Content, 2) {
		if target(entry[0]).Value == key {
			return entry[0], entry[1]
		}
	}
	return nil, nil
}

// ownValue returns a value that can be changed in place, or nil if the key is to be added. One that is written elsewhere is copied in.
func ownValue(section *yaml.Node, key string) *yaml.Node {
	if _, value := written(section, key); value != nil {
		if value.Kind == yaml.AliasNode {
			expand(value)
		}
		return value
	}
	merged := lookUp(section, key)
	if merged == nil || merged.Kind != yaml.MappingNode {
		return nil
	}
	value := copyOf(merged)
	section.Content = append(section.Content, name(key), value)
	return value
}

// unshare gives each alias of the node a copy instead.
func unshare(document, node *yaml.Node) {
	walk(document, func(other *yaml.Node) {
		if other.Kind == yaml.AliasNode && other.Alias == node {
			expand(other)
		}
	})
}

func expand(alias *yaml.Node) {
	value := copyOf(alias.Alias)
	value.HeadComment, value.LineComment, value.FootComment = alias.HeadComment, alias.LineComment, alias.FootComment
	if value.Kind != yaml.ScalarNode {
		value.Style = yaml.FlowStyle // It stays on the alias's line, before any comment there.
	}
	*alias = *value
}

// copyOf leaves out anchors, comments and places.
func copyOf(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Alias: node.Alias}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, copyOf(child))
	}
	return copied
}

package configfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// splice sets a key of a section in the file's text, at the place that the nodes give, and leaves every other byte alone.
// It knows the usual ways to write YAML. For others its result is nil or wrong, so the caller must check it.
func splice(content []byte, document, section *yaml.Node, key string, value *yaml.Node) []byte {
	s := source{lines: slices.Collect(strings.Lines(string(content))), lineBreak: "\n"}
	if strings.HasSuffix(s.lines[0], "\r\n") {
		s.lineBreak = "\r\n"
	}
	oldKey, old := written(section, key)
	switch {
	case old == nil && section.Style&yaml.FlowStyle != 0:
		return s.addInBraces(section, pair(key, value))
	case old == nil && len(section.Content) > 0:
		indent := section.Content[0].Column - 1
		standsApart := indent <= 2 && value.Kind == yaml.MappingNode
		return s.insert(s.endOf(document, section, indent), indent, pair(key, value), standsApart)
	case old != nil && old.Tag == "!!null" && value.Kind == yaml.MappingNode:
		return s.insert(oldKey.Line, oldKey.Column+1, value, false)
	case old != nil && old.Kind != yaml.MappingNode:
		return s.replace(old, value)
	}
	return nil
}

// source is a file's lines, each with its line break.
type source struct {
	lines     []string
	lineBreak string
}

// endOf returns the number of a section's last line. Comments that are indented less belong to what follows.
func (s source) endOf(document, section *yaml.Node, indent int) int {
	last, end := 0, len(s.lines)
	walk(section, func(node *yaml.Node) { last = max(last, node.Line) })
	walk(document, func(node *yaml.Node) {
		if node.Line > last {
			end = min(end, node.Line-1)
		}
	})
	for ; end > last; end-- {
		line := s.lines[end-1]
		start := strings.TrimLeft(line, " ")
		if isOuterComment := strings.HasPrefix(start, "#") && len(line)-len(start) < indent; !isOuterComment && strings.TrimSpace(line) != "" {
			break
		}
	}
	return end
}

// insert writes a section's entries after the line with that number.
func (s source) insert(after, indent int, section *yaml.Node, blankFirst bool) []byte {
	encoded, err := encode(section)
	if err != nil || indent < 0 || after > len(s.lines) {
		return nil
	}
	before := strings.Join(s.lines[:after], "")
	var added []string
	if !strings.HasSuffix(before, "\n") {
		added = append(added, s.lineBreak)
	}
	if blankFirst {
		added = append(added, s.lineBreak)
	}
	for line := range strings.Lines(string(encoded)) {
		added = append(added, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\n")+s.lineBreak)
	}
	return []byte(before + strings.Join(slices.Concat(added, s.lines[after:]), ""))
}

// cut splits the text where a node starts. A copied node has no place.
func (s source) cut(node *yaml.Node) (before, after string, ok bool) {
	if node.Line < 1 || node.Line > len(s.lines) {
		return "", "", false
	}
	line := []rune(s.lines[node.Line-1])
	column := min(node.Column-1, len(line))
	return strings.Join(s.lines[:node.Line-1], "") + string(line[:column]), string(line[column:]) + strings.Join(s.lines[node.Line:], ""), true
}

func (s source) addInBraces(section, entry *yaml.Node) []byte {
	before, after, ok := s.cut(section)
	anchor, inside, found := strings.Cut(after, "{")
	if !ok || !found {
		return nil
	}
	added := strings.TrimSuffix(oneLine(entry), "}")
	if len(section.Content) > 0 {
		added += ", "
	}
	return []byte(before + anchor + added + inside)
}

// replace finds a scalar, or a list that is written on one line as [List] writes it.
func (s source) replace(old, value *yaml.Node) []byte {
	before, after, ok := s.cut(old)
	spellings := []string{`"` + old.Value + `"`, `'` + old.Value + `'`, old.Value}
	if old.Kind == yaml.SequenceNode {
		spellings = []string{oneLine(old)}
	}
	for _, spelling := range spellings {
		if rest, found := strings.CutPrefix(after, spelling); ok && found {
			return []byte(before + oneLine(value) + rest)
		}
	}
	return nil
}

func oneLine(node *yaml.Node) string {
	node = copyOf(node)
	if node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	encoded, _ := encode(node) // A failure leaves a text that does not pass the caller's check.
	return strings.TrimSpace(string(encoded))
}

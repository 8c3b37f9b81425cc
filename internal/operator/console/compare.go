package console

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/control/approval"
)

// An unchanged stretch of more than foldAbove bytes keeps about contextBytes beside each change.
const (
	foldAbove    = 700
	contextBytes = 160
)

// comparison is a preview with each of its fields compared.
type comparison struct {
	approval.Preview
	Fields    []field
	Calls     []comparison
	Unchanged []keptField
	// Brief folds away what stays as it is. Elsewhere leaves that out, and is the address of a page that has it.
	Brief     bool
	Elsewhere string
}

// unchangedBytes measures what Elsewhere would leave out.
func (c comparison) unchangedBytes() int {
	size := len(c.Content)
	for _, kept := range c.Unchanged {
		size += len(kept.Text)
	}
	for _, f := range c.Fields {
		for _, p := range f.Pieces {
			if p.Kind == folded {
				size += len(p.Text)
			}
		}
	}
	return size
}

type keptField struct{ Name, Text string }

type field struct {
	Name   string
	Pieces []piece
}

func compare(p approval.Preview) comparison { return new(differ).compare(p) }

func (d *differ) compare(p approval.Preview) comparison {
	c := comparison{Preview: p}
	for _, change := range p.Changes {
		c.Fields = append(c.Fields, field{change.Field, fold(d.diff(texts(change)))})
	}
	for _, kept := range p.Kept {
		_, text := texts(approval.Change{To: kept.Value})
		c.Unchanged = append(c.Unchanged, keptField{kept.Name, text})
	}
	for _, item := range p.Items {
		c.Calls = append(c.Calls, d.compare(item))
	}
	return c
}

// texts gives strings as they read, and all else as JSON, so that "1" and 1 still differ.
func texts(change approval.Change) (from, to string) {
	if (len(change.From) == 0 || isString(change.From, &from)) && isString(change.To, &to) {
		return from, to
	}
	return indented(change.From), indented(change.To)
}

func isString(value jsontext.Value, into *string) bool {
	return value.Kind() == '"' && json.Unmarshal(value, into) == nil
}

// indented leaves a large value compact, since deep nesting would multiply its size.
func indented(value jsontext.Value) string {
	if spread := value.Clone(); len(value) <= 16<<10 && spread.Indent(jsontext.WithIndent("  ")) == nil {
		return string(spread)
	}
	return string(value)
}

// fold marks the middle of each long unchanged stretch. It never touches a change.
func fold(pieces []piece) (all []piece) {
	for i, p := range pieces {
		if p.Kind != same || len(p.Text) <= foldAbove {
			all = append(all, p)
			continue
		}
		start, end := 0, len(p.Text)
		if i > 0 {
			start = breakAfter(p.Text, contextBytes)
			all = append(all, piece{same, p.Text[:start]})
		}
		if i < len(pieces)-1 {
			end = breakAfter(p.Text, end-contextBytes)
		}
		all = append(all, piece{folded, p.Text[start:end]})
		if end < len(p.Text) {
			all = append(all, piece{same, p.Text[end:]})
		}
	}
	return all
}

// breakAfter returns the start of a line, a word or else a character, at or soon after at.
func breakAfter(s string, at int) int {
	for _, separator := range []byte("\n ") {
		if i := strings.IndexByte(s[at:at+contextBytes/2], separator); i >= 0 {
			return at + i + 1
		}
	}
	for at < len(s) && !utf8.RuneStart(s[at]) {
		at++
	}
	return at
}

// Shown is a changed piece's text. If that is all line breaks and spaces, which take no ink, it marks the breaks.
func (p piece) Shown() string {
	if strings.TrimSpace(p.Text) == "" {
		return strings.ReplaceAll(p.Text, "\n", "↵\n")
	}
	return p.Text
}

// Characters counts the piece's characters.
func (p piece) Characters() int { return utf8.RuneCountInString(p.Text) }

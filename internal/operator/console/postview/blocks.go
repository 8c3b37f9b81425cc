package postview

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/render"
	"wp-agent-gateway/internal/text/lazy"
)

const embedLabel = "Embed, which the site fills in from this address"

// wordSettings are the blocks' settings that hold words even if there is only one.
var wordSettings = setOf("alt caption citation content label placeholder text title value buttonText customText summary")

// colourValue tells the setting "text" of a colour from one that holds words.
var colourValue = lazy.Regexp(`^(?:#[\da-fA-F]{3,8}|var:preset\|color\|[\w-]{1,40})$`)

// readComment takes a comment, a block's delimiter, or anything else that a browser reads as a comment.
func (r *reader) readComment(raw string) {
	block, isBlock := render.ReadDelimiter(raw)
	switch {
	case raw == "<!--more-->" || raw == "<!--nextpage-->":
		r.point(Mention, "break", "The site breaks the post here", "")
		r.note(Formatting, "comment", "Comment", raw)
	case !isBlock || block.Attributes != "" && (block.Closes || !jsontext.Value(block.Attributes).IsValid()):
		r.point(Warning, "comment", "Comment, which readers do not see", raw)
	default:
		r.readBlock(block)
	}
}

func (r *reader) readBlock(block render.Delimiter) {
	name := strings.TrimPrefix(block.Name, "core/")
	r.note(Formatting, "block", "Block", strings.TrimSpace(name+" "+block.Attributes))
	if block.Closes {
		return
	}
	if !block.ShowsAll() {
		label := "Block that the site fills in, and may change"
		if name == "block" || name == "pattern" || name == "template-part" {
			label = "Pattern, whose content is stored elsewhere"
		}
		detail := strings.TrimSpace(name + " " + block.Attributes)
		r.placeholder(Warning, label, detail)
		r.note(Warning, "dynamic", label, detail)
	}
	r.readSettings(name, block.Attributes)
	r.readStyles(block.Attributes)
}

// readSettings notes each text and address among a block's attributes, with JSON's escapes undone.
func (r *reader) readSettings(block, attributes string) {
	var said []string
	level, key := Mention, ""
	tokens := jsontext.NewDecoder(strings.NewReader(attributes))
	for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		value := token.String()
		within, count := tokens.StackIndex(tokens.StackDepth())
		isKey := within == '{' && count%2 == 1
		switch {
		case block == "embed" && key == "url" && !isKey:
			r.note(Warning, "embed", embedLabel, value)
		case value == "" || plainValue().MatchString(value) && !address().MatchString(value) && (isKey || !wordSettings[key] && (key == "className" || !strings.Contains(value, " "))):
		case key == "text" && colourValue().MatchString(value):
		case key == "className" && !isKey && !address().MatchString(value): // The block's element has the same classes.
		case isKey || key == "":
			said = append(said, value)
		default:
			said = append(said, key+": "+value)
			if address().MatchString(value) && !r.site.Holds(value) {
				level = Warning
			}
		}
		if key = ""; isKey {
			key = value
		}
	}
	if said != nil {
		r.notes[r.point(level, "setting", "Settings of a block", strings.Join(said, "; "))].About = block
	}
}

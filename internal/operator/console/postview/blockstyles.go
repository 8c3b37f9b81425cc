package postview

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// This file reads the settings of a block that WordPress turns into a style sheet as it renders the block. The markup has no trace of them.

// blockStyle is CSS for one part or state of a block, such as its links or its look on a phone.
type blockStyle struct{ scope, css string }

var (
	// savedStyles are the groups under "style" that the editor writes into the element, where they are judged.
	savedStyles = setOf("color typography border dimensions shadow background")
	// cssProperties has a property that is judged alike, for each setting that can hide a text.
	cssProperties = map[string]string{
		"color.text": "color", "color.background": "background", "color.gradient": "background", "position.type": "position",
		"fontSize": "font-size", "lineHeight": "line-height", "letterSpacing": "letter-spacing", "textIndent": "text-indent",
		"width": "width", "height": "height", "contentSize": "width", "wideSize": "width", "flexSize": "width",
		"margin": "margin", "padding": "padding", "blockGap": "gap", "shadow": "box-shadow",
	}
)

// readStyles keeps a block's styles for its element, which is the next one.
func (r *reader) readStyles(attributes string) {
	const deepest = 8
	var keys [deepest + 1]string
	tokens := jsontext.NewDecoder(strings.NewReader(attributes))
	for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
		depth := tokens.StackDepth()
		if token.Kind() != '"' && token.Kind() != '0' || depth > deepest {
			continue
		}
		value := token.String()
		if within, count := tokens.StackIndex(depth); within == '{' && count%2 == 1 {
			keys[depth] = value[:min(len(value), 40)]
			clear(keys[depth+1:])
		} else if depth > 1 && value != "" && (keys[1] == "layout" || keys[1] == "style" && !savedStyles[keys[2]]) {
			r.readStyle(keys[1:depth+1], value)
		}
	}
}

func (r *reader) readStyle(path []string, value string) {
	if slices.Contains(path, "css") {
		r.point(Warning, "code", "Style sheet", value)
		return
	}
	if name, isPreset := strings.CutPrefix(value, "var:"); isPreset {
		value = "var(--wp--" + strings.ReplaceAll(name, "|", "--") + ")"
	}
	for i := 1; i < len(path) && path[i] != "border"; i++ {
		property, scope := cssProperties[path[i]], path[:i]
		if property == "" {
			property, scope = cssProperties[path[i-1]+"."+path[i]], path[:i-1]
		}
		// The editor saves a block's own margin and padding in its element.
		if property == "" || path[1] == "spacing" && property != "gap" {
			continue
		}
		r.styles = append(r.styles, blockStyle{strings.Join(scope, "."), property + ":" + value})
		return
	}
}

// takeBlockStyles returns those of the waiting styles that may hide an element with that look, or some of it.
func (r *reader) takeBlockStyles(own look) (hiding []string) {
	scoped := own
	for i, style := range r.styles {
		if i == 0 || r.styles[i-1].scope != style.scope {
			if scoped = own; strings.Contains(style.scope, "button") {
				scoped = look{} // The theme gives a button colours of its own.
			}
		}
		for _, declaration := range scoped.takeStyle(style.css) {
			hiding = append(hiding, style.scope+" has "+declaration)
		}
		endsScope := i == len(r.styles)-1 || r.styles[i+1].scope != style.scope
		if endsScope && scoped.isUnreadable() && !own.isUnreadable() {
			hiding = append(hiding, style.scope+" has "+scoped.colour+" on "+scoped.background)
		}
	}
	r.styles = nil
	return hiding
}

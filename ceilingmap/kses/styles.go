package kses

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const invalidStyles = "the invalid JSON in the global styles"

// GlobalStyles checks the styles or the settings of a global-styles write for custom CSS, and for
// values that WP_Theme_JSON::remove_insecure_properties drops as unsafe.
func (r *Rules) GlobalStyles(value jsontext.Value) string {
	if len(value) == 0 {
		return ""
	}
	if !value.IsValid() {
		return invalidStyles
	}
	return r.styleNode(jsontext.NewDecoder(bytes.NewBuffer(value)), "")
}

// globalStylesPost mirrors wp_filter_global_styles_post, which knows global styles by a flag in the
// content, whatever the post's type.
func (r *Rules) globalStylesPost(text string) string {
	if !strings.HasPrefix(skipSpace(text), "{") {
		return ""
	}
	var post struct {
		Flag jsontext.Value `json:"isGlobalStylesUserThemeJSON"`
	}
	if json.Unmarshal([]byte(text), &post, jsontext.AllowDuplicateNames(true)) != nil || post.Flag == nil {
		return ""
	}
	return r.GlobalStyles(jsontext.Value(text))
}

// styleNode checks the next value. The items of a list share its key.
func (r *Rules) styleNode(decoder *jsontext.Decoder, key string) string {
	token, err := decoder.ReadToken()
	if err != nil || decoder.StackDepth() > maxJSONDepth {
		return invalidStyles
	}
	kind := token.Kind()
	switch {
	case kind == 'n', kind == '"' && token.String() == "":
		return ""
	case key == "css":
		return `the custom CSS in "css"`
	case kind == '"':
		return r.styleValue(key, token.String())
	case kind != '{' && kind != '[':
		return ""
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		if kind == '{' {
			if token, err = decoder.ReadToken(); err != nil {
				return invalidStyles
			}
			key = token.String()
			if leavesDeclaration(key) || strings.ContainsAny(key, `("'`) {
				return "the key " + quote(key)
			}
		}
		if found := r.styleNode(decoder, key); found != "" {
			return found
		}
	}
	if _, err := decoder.ReadToken(); err != nil {
		return invalidStyles
	}
	return ""
}

// styleValue lets no string leave its declaration, whatever its key: settings.custom takes any key,
// and a "ref" can put any string into a style sheet.
func (r *Rules) styleValue(key, value string) string {
	if leavesDeclaration(value) || !r.isSafeStyleValue(key, value) {
		return "the value " + quote(value) + " of " + quote(key)
	}
	return ""
}

func (r *Rules) isSafeStyleValue(key, value string) bool {
	switch key {
	case "name": // a preset's must survive esc_html
		return !strings.ContainsAny(value, `>&"'`)
	case "slug": // sanitize_html_class
		return consistsOf(value, isSlug)
	case "title", "colors": // an image's title and a duotone's colours are not CSS
		return true
	case "src", "preview": // of a font, which may be the theme's
		return r.isSafeStyleURL(strings.TrimPrefix(value, "file:./"))
	case "url":
		return r.isSafeStyleURL(value)
	default:
		property := propertyOf(key)
		return r.properties[property] && r.unsafeValue(property, trimSpace(value)) == ""
	}
}

// propertyOf returns a CSS property that kses treats like the one that a key sets.
func propertyOf(key string) string {
	switch key {
	case "gradient", "backgroundImage":
		return "background-image"
	case "duotone":
		return "filter"
	case "shadow":
		return "box-shadow"
	default:
		return "color"
	}
}

func (r *Rules) isSafeStyleURL(url string) bool {
	return !strings.ContainsAny(url, `()"'`) && r.isSafeCSSURL(url)
}

// leavesDeclaration tells whether text could end the declaration, rule or <style> that it is put in.
func leavesDeclaration(text string) bool {
	return strings.ContainsAny(text, `<{};\`) || strings.Contains(text, "/*") || controlCharacter(text) != ""
}

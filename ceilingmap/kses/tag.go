package kses

import (
	"slices"
	"strings"
)

type attribute struct {
	name, value string
	hasValue    bool
}

// tag checks the start or end tag that starts the text (wp_kses_split2, wp_kses_attr).
func (s *scanner) tag(text string) string {
	tag, closed := bracketed(text)
	inside, isEnd := strings.CutPrefix(strings.TrimSuffix(tag[1:], ">"), "/")
	element, rest := span(inside, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' })
	element = lower(element)
	switch {
	case !closed:
		return "the unclosed tag " + quote(tag) + " (in text and attribute values, write < as &lt;)"
	case s.unslashed && controlCharacter(tag) != "":
		return controlCharacter(tag)
	case s.allowed[element] == nil:
		return "the <" + clip(element) + "> element"
	case isEnd && skipSpace(rest) != "":
		return malformed(tag)
	case isEnd:
		return ""
	case strings.Contains(tag, `\"`): // wp_kses_stripslashes
		return "the backslash before a quote in <" + element + ">"
	}
	return s.attributes(element, strings.TrimRight(rest, spaces), tag)
}

func malformed(tag string) string {
	return "the malformed tag " + quote(tag) + " (quote each attribute value, and write > in it as &gt;)"
}

func (s *scanner) attributes(element, list, tag string) string {
	names := s.attributeNames[:0]
	for rest := list; skipSpace(rest) != "" && skipSpace(rest) != "/"; {
		a, after, ok := nextAttribute(rest)
		// Before 7.0, wp_kses_hair loses a bare name that touches the closing slash.
		if !ok || (s.release < wp71 && !a.hasValue && strings.HasPrefix(after, "/")) {
			return malformed(tag)
		}
		if found := s.attribute(element, a); found != "" && s.also != nil {
			s.also(found)
		} else if found != "" {
			return found
		}
		names, rest = append(names, a.name), after
	}
	s.attributeNames = names
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return "the repeated " + clip(names[i]) + " attribute of <" + element + ">"
		}
	}
	if element == "object" && list != "" && (!slices.Contains(names, "data") || !slices.Contains(names, "type")) {
		return foreignObject
	}
	return ""
}

// nextAttribute reads one attribute, in the syntax on which browsers and every wp_kses_hair agree.
func nextAttribute(text string) (a attribute, rest string, ok bool) {
	name, rest := span(skipSpace(text), func(c byte) bool { return isSlug(c) || c == ':' || c == '.' })
	if name == "" || !isSpace(text[0]) {
		return a, "", false
	}
	a.name = lower(name)
	value, hasValue := strings.CutPrefix(skipSpace(rest), "=")
	if !hasValue {
		return a, rest, true
	}
	a.hasValue = true
	value = skipSpace(value)
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		a.value, rest, ok = strings.Cut(value[1:], value[:1])
		return a, rest, ok
	}
	a.value, rest = span(value, func(c byte) bool { return !isSpace(c) })
	return a, rest, a.value != "" && !strings.ContainsAny(a.value, `"'`)
}

// attribute mirrors wp_kses_attr_check.
func (s *scanner) attribute(element string, a attribute) string {
	allowed := s.allowed[element]
	switch {
	case !allowed[a.name] && (!allowed["data-*"] || !s.isDataAttribute(a.name)), s.bindsRestrictedAttribute(element, a.name):
		return "the " + clip(a.name) + " attribute of <" + element + ">"
	case a.name == "style":
		return s.style(element, a.value)
	case a.name == "download" && a.hasValue:
		return "the value of the download attribute of <" + element + ">"
	case element == "object" && a.name == "type" && lower(a.value) != "application/pdf",
		element == "object" && a.name == "data" && !s.isUploadedPDF(a.value):
		return foreignObject
	case a.name == "class" && !allowed["id"] && s.nesting == 0: // only a comment's <span> has a class and no id
		return mentionClasses(a.value)
	case s.uriAttributes[a.name]:
		if found := s.url(a.value); found != "" {
			return found + " in " + a.name + " of <" + element + ">"
		}
	}
	return ""
}

func (r *Rules) isDataAttribute(name string) bool {
	rest, ok := strings.CutPrefix(name, "data-")
	if r.release < wp68 && (strings.Contains(name, "--") || strings.HasSuffix(name, "-")) {
		return false
	}
	return ok && rest != "" && consistsOf(rest, isSlug)
}

// bindsRestrictedAttribute tells whether an Interactivity API directive could change what an <object>
// shows (_wp_kses_directive_binds_value_restricted_attribute).
func (r *Rules) bindsRestrictedAttribute(element, name string) bool {
	bound, ok := strings.CutPrefix(name, "data-wp-bind--")
	return ok && element == "object" && (bound == "data" || bound == "type" || !r.post[element][bound])
}

const foreignObject = "the <object> element, which may only show a PDF from the site's uploads"

// isUploadedPDF mirrors _wp_kses_allow_pdf_objects.
func (r *Rules) isUploadedPDF(url string) bool {
	scheme, rest, _ := strings.Cut(url, "://")
	return r.uploadHost != "" && (scheme == "http" || scheme == "https") &&
		strings.HasPrefix(rest, r.uploadHost+"/") && strings.HasSuffix(rest, ".pdf") && !strings.ContainsAny(rest, `?#&\`)
}

// mentionClasses mirrors _wp_kses_sanitize_note_mention_classes.
func mentionClasses(classes string) string {
	for class := range strings.FieldsFuncSeq(classes, func(r rune) bool { return strings.ContainsRune(spaces, r) }) {
		id, ok := strings.CutPrefix(class, "user-")
		isUser := ok && id != "" && id[0] != '0' && consistsOf(id, isDigit)
		if !isUser && class != "wp-note-mention" {
			return "the class " + quote(class) + " of <span>"
		}
	}
	return ""
}

package replace

import (
	"fmt"
	"html"
	"regexp"
	"sort"
	"strings"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
)

const (
	entity      = `&(?:#\d{1,8}|#[xX][[:xdigit:]]{1,8}|[a-zA-Z][a-zA-Z0-9]{1,31});`
	unicodeUnit = `\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[[:xdigit:]]{4}`
)

var (
	// htmlEscape includes two of JSON's, because an attribute or a script can hold JSON.
	htmlEscape = lazy.Regexp(entity + `|\\/|` + unicodeUnit)
	jsonEscape = lazy.Regexp(`\\["\\/bfnrt]|` + unicodeUnit)
)

// unescaped is a text without its escapes, which knows where each part is stored.
type unescaped struct {
	text string
	// shifts holds the end of each escape, in the text and as stored.
	shifts [][2]int
}

func unescape(stored string, escape *regexp.Regexp) unescaped {
	if !strings.ContainsAny(stored, `&\`) {
		return unescaped{text: stored}
	}
	var u unescaped
	var text strings.Builder
	done := 0
	for _, at := range escape.FindAllStringIndex(stored, -1) {
		spelled := stored[at[0]:at[1]]
		plain := html.UnescapeString(spelled)
		if spelled[0] == '\\' {
			plain = rawjson.String([]byte(`"` + spelled + `"`))
		} else if len(plain) > 1 && strings.HasSuffix(plain, ";") {
			continue // It is no entity, or only starts like one.
		}
		text.WriteString(stored[done:at[0]])
		text.WriteString(plain)
		done = at[1]
		u.shifts = append(u.shifts, [2]int{text.Len(), done})
	}
	u.text = text.String() + stored[done:]
	return u
}

// storedAt turns an offset in the text into one in what is stored.
func (u unescaped) storedAt(offset int) int {
	passed := sort.Search(len(u.shifts), func(i int) bool { return u.shifts[i][0] > offset })
	if passed == 0 {
		return offset
	}
	return u.shifts[passed-1][1] + offset - u.shifts[passed-1][0]
}

var (
	htmlAmpersand = lazy.Regexp(`&(?:amp|#0*38|#[xX]0*26);|\\u0026(?:amp;)?`)
	// inert is a text that ends no string, comment, url() or element of any language that a post can hold.
	inert = lazy.Regexp(`^(?:[\pL\pN_.:/?#&=%+~@,!-]*[\pL\pN_.:/?#&=%+~@,!])?$`)
)

// spell escapes the new text for a place in a span.
func (s span) spell(p Place) string {
	old := s.stored[p.Start:p.End]
	ampersand := htmlAmpersand().FindString(old)
	switch {
	case ampersand != "":
	case s.form == plainValue || s.form == script || strings.Contains(old, "&") && !htmlEscape().MatchString(old):
		ampersand = "&"
	default:
		ampersand = "&amp;"
	}
	pairs := []string{"&", ampersand}
	if strings.Contains(old, `\/`) {
		pairs = append(pairs, "/", `\/`)
	}
	if s.form != plainValue {
		pairs = append(pairs, "<", "&lt;", ">", "&gt;")
	}
	inShortcode := s.form == words && openBracket(s.stored, p.Start) >= 0
	if inShortcode {
		pairs = append(pairs, "[", "&#091;", "]", "&#093;")
	}
	if inShortcode || s.form == attribute {
		pairs = append(pairs, `"`, "&quot;", "'", "&#039;")
	}
	return strings.NewReplacer(pairs...).Replace(p.New)
}

// spellInJSON escapes the new text for a JSON string in which the old one is stored as old.
// In a block's comment it follows serialize_block_attributes, so that nothing ends the comment.
func spellInJSON(text, old string, inComment bool) string {
	var out strings.Builder
	for i, r := range text {
		// A hyphen at either end may meet another.
		doubled := r == '-' && (i == 0 || i == len(text)-1 || text[i-1] == '-' || text[i+1] == '-')
		switch {
		case r == '&' && (strings.Contains(old, `\u0026`) || inComment && !strings.Contains(old, "&")),
			r < ' ', inComment && (doubled || strings.ContainsRune(`"\<>`, r)):
			fmt.Fprintf(&out, `\u%04x`, r)
		case r == '"', r == '\\', r == '/' && strings.Contains(old, `\/`):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

package kses

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A generator writes markup from its own vocabulary, which owes nothing to the lists under test.
type generator struct {
	*rand.Rand
	short       bool // favour what titles and comments allow
	customCSS   bool
	inAttribute bool // kses does not look into a block held in another's attribute, but we do
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// mostly picks a common word, and now and then a rare one.
func (g generator) mostly(common, rare string) string {
	if g.IntN(7) == 0 {
		common = rare
	}
	return g.pick(strings.Fields(common)...)
}

func (g generator) some(most int, separator string, part func() string) string {
	parts := make([]string, 1+g.IntN(most))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (g generator) wellFormed(depth int) string {
	return g.some(2, "", func() string {
		switch n := g.IntN(10); {
		case depth == 0 || n < 2:
			return g.pick("word", "AT&T", "&amp; &nbsp;&copy; &#8217; &#x1F600; &bogus;", "😀 é 日本", `"a" 'b'`, `C:\dir\n`, "\n\n", "[gallery]")
		case n < 3:
			return g.pick("<br>", "<br/>", "<hr />", "<!--more-->", "<!-- a -- b -->", "<!-- two\nlines -->", "<b>1 < 2</b>", "<i>3 > 2</i>")
		case n < 8 || g.inAttribute:
			return g.element(depth)
		default:
			return g.block(depth)
		}
	})
}

func (g generator) element(depth int) string {
	common := "p div span a a a img blockquote q td video h2 B textarea title button"
	if g.short {
		common = "a a a abbr blockquote q B span"
	}
	name := g.mostly(common, "script style iframe svg form input source math mi annotation dialog time wbr x-y object meta noscript xmp")
	own := map[string]string{"a": "href href title", "img": "src alt", "blockquote": "cite", "q": "cite", "video": "src poster", "span": "class"}[name]
	if !g.short {
		own += " style style style class id data-x TITLE"
	}
	var attributes strings.Builder
	seen := set{}
	for range g.IntN(3) {
		attribute := g.mostly(own+" title", "onclick srcset href download hidden tabindex data-a--b data- aria-live xml:lang name open")
		if !seen[lower(attribute)] {
			seen[lower(attribute)] = true
			attributes.WriteString(g.pick(" ", " ", "\n\t") + attribute + g.value(attribute))
		}
	}
	return "<" + name + attributes.String() + ">" + g.wellFormed(depth-1) + "</" + name + ">"
}

func (g generator) value(attribute string) string {
	var value string
	switch attribute {
	case "href", "src", "cite", "poster":
		value = g.mostly("https://example.com/a:b?c=1&amp;d=2&e /path #top mailto:a@example.com HTTP://example.com //example.com /?t=1:2 &#109;ailto:a tel:1 feed:https://example.com",
			`javascript:x JaVaScRiPt:x data:text/html,x /wiki/File:A #a:b &#106;avascript:x javascript&#58;x javascript&#x3A;x feed:javascript:x java&#9;script:x /a\0b`)
	case "style":
		value = g.some(3, g.pick(";", "; "), g.declaration) + g.pick("", ";")
	case "class":
		value = g.pick("wp-note-mention user-12", "user-0", "wide")
	default:
		if g.IntN(4) == 0 {
			return g.pick("", "=plain", ` = "spaced"`)
		}
		value = g.pick("text", "a &amp; b", "&quot;q&quot; &lt;b&gt;", "", "javascript:x")
	}
	if !strings.Contains(value, "'") && g.IntN(4) == 0 {
		return "='" + value + "'"
	}
	return `="` + value + `"`
}

func (g generator) declaration() string {
	return g.mostly("color width background background-image --x margin-top font-family cursor", "COLOR position behavior filter transform fill aspect-ratio white-space content") +
		g.pick(":", ": ") +
		g.mostly("red #fff 1px var(--wp--a) calc(1px*(2+3)) clamp(1rem,2vw,3rem) 'Arial',serif",
			`rgb(1,2,3) url(https://example.com/a.png) url('/a.png') url(javascript:x) url(HTTP://a) url(/a?b=1&amp;c=2) linear-gradient(red,rgba(0,0,0,0)) `+
				`linear-gradient(red,var(--a)) url(/a),radial-gradient(red,blue) repeat(2,1fr) rotate(1deg) expression(x) &quot;Arial&quot; \61 a/*b*/ myvar(x)`)
}

func (g generator) block(depth int) string {
	name := g.pick("group", "search", "template-part", "my/block")
	attributes := map[string]any{}
	inner := g
	inner.inAttribute = true
	for range g.IntN(3) {
		switch text := inner.wellFormed(depth - 1); g.IntN(7) {
		case 0:
			attributes[text] = true
		case 1:
			attributes["items"] = []any{1.5, nil, map[string]any{"text": text}}
		case 2:
			attributes["tagName"] = g.pick("header", "b", "script", "DIV", "")
		case 3:
			if g.customCSS {
				attributes["style"] = map[string]any{g.pick("css", "color"): "red"}
			}
		default:
			attributes["label"] = text
		}
	}
	// serialize_block_attributes
	encoded := strings.NewReplacer(`\\`, `\u005c`, `\"`, `\u0022`, "--", `\u002d\u002d`).Replace(encode(attributes, jsontext.EscapeForHTML(true)))
	if g.IntN(2) == 0 {
		return fmt.Sprintf("<!-- wp:%s %s /-->", name, encoded)
	}
	return fmt.Sprintf("<!-- wp:%s %s -->%s<!-- /wp:%[1]s -->", name, encoded, g.wellFormed(depth-1))
}

var fragments = []string{
	"<", "<", ">", ">", "</", "/", "/>", "<!--", "-->", "<!-->", "--!>", "--->", "-", "<!", "<?", "<![CDATA[", "]]>", `"`, "'", "`", "=", " ", "\n",
	`\`, `\"`, `\0`, "\x00", "\f", "\x1b", "&", "&#", ";", ":", "&colon;", "&#58", "&Tab;", "&amp;", "/?", "(", ")", "{", "}", ",", "[x]",
	"<b>", "<a ", "<a href=", " title=", " style=", " onclick=x", "script", "javascript", "img", "<textarea>", "</textarea>", "<title>", "</title>",
	"<math>", "<mtext>", "<table>", "<!-- wp:a ", `{"a":"`, `"} /-->`, `\u003c`, `\u003e`, "<!-- wp:a /-->", "<!-- /wp:a -->",
}

// broken writes a soup of fragments, or damages well-formed markup.
func (g generator) broken() string {
	if g.IntN(3) == 0 {
		return g.some(7, "", func() string { return g.pick(fragments...) })
	}
	text := []rune(g.wellFormed(2))
	for range 1 + g.IntN(2) {
		at := g.IntN(len(text) + 1)
		end := min(at+g.IntN(3), len(text))
		text = []rune(string(text[:at]) + g.pick("", g.pick(fragments...), g.pick(fragments...)) + string(text[end:]))
	}
	return string(text)
}

func (g generator) footnotes(content string) string {
	note := map[string]any{"id": g.mostly("0f3a-b2 A_1", `a.b 0 <i>`), "content": content}
	if g.IntN(20) == 0 {
		note["extra"] = "x"
	}
	return encode([]any{note}, jsontext.EscapeForHTML(g.IntN(2) == 0))
}

func encode(value any, options ...json.Options) string {
	encoded, err := json.Marshal(value, append(options, json.Deterministic(true))...)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

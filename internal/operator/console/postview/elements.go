package postview

import (
	"strings"

	"golang.org/x/net/html"
)

// rule says how the view treats an element.
type rule struct {
	drawn string
	// means is a word for what the element does to its text.
	means       string
	block, void bool
	// endsItsLike is set for an element whose end tag may be left out before the next of its kind.
	endsItsLike bool
}

var elements = func() map[string]rule {
	all := map[string]rule{
		"a": {drawn: "u"}, "span": {drawn: "span"}, "font": {drawn: "span"}, "picture": {drawn: "span"},
		"img": {void: true}, "br": {void: true}, "wbr": {void: true}, "col": {void: true},
		"hr": {void: true, block: true, means: "separator"},
		"p":  {drawn: "p", block: true, endsItsLike: true},
	}
	for name, means := range map[string]string{
		"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "cite": "source", "code": "code", "kbd": "code", "q": "quotation",
		"s": "struck out", "del": "struck out", "sub": "subscript", "sup": "superscript", "mark": "highlighted", "small": "small print",
	} {
		all[name] = rule{drawn: name, means: means}
	}
	for name := range strings.FieldsSeq("u ins strike abbr acronym time var samp dfn tt big bdi bdo data ruby rt rp label") {
		all[name] = rule{drawn: "span", means: "<" + name + ">"}
	}
	for name, means := range map[string]string{
		"h1": "heading 1", "h2": "heading 2", "h3": "heading 3", "h4": "heading 4", "h5": "heading 5", "h6": "heading 6",
		"ul": "list", "ol": "numbered list", "dl": "list of terms", "blockquote": "quotation", "pre": "preformatted text", "table": "table",
		"figure": "", "figcaption": "caption", "caption": "caption", "thead": "", "tbody": "", "tfoot": "", "div": "",
	} {
		all[name] = rule{drawn: name, means: means, block: true}
	}
	for name := range strings.FieldsSeq("li dt dd tr td th") {
		all[name] = rule{drawn: name, block: true, endsItsLike: true}
	}
	for name := range strings.FieldsSeq("section article aside header footer main nav address center hgroup details summary template dialog") {
		all[name] = rule{drawn: "div", means: "<" + name + ">", block: true}
	}
	all["colgroup"] = rule{void: true}
	return all
}()

// unshown has the label of each element that runs, loads or asks for something. Its whole tag goes into a note.
var unshown = byName(map[string]string{
	"Script":                    "script noscript",
	"Style sheet":               "style",
	"Embedded page":             "iframe frame frameset object embed applet param noembed noframes",
	"Form":                      "form",
	"Form field":                "input button select option textarea",
	"Video or sound":            "video audio source track",
	"Drawing or formula":        "svg math canvas map area",
	"Setting of the whole page": "link meta base title html head body xmp plaintext",
})

// holdsCode has the elements whose content the tokenizer gives as one text.
var holdsCode = setOf("script noscript style iframe noembed noframes textarea title xmp plaintext")

func byName(labels map[string]string) map[string]string {
	all := map[string]string{}
	for label, names := range labels {
		for name := range strings.FieldsSeq(names) {
			all[name] = label
		}
	}
	return all
}

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

func describeTag(token html.Token) string {
	parts := []string{token.Data}
	for _, a := range token.Attr {
		parts = append(parts, describeAttribute(a))
	}
	return "<" + strings.Join(parts, " ") + ">"
}

func describeAttribute(a html.Attribute) string {
	if a.Val == "" {
		return a.Key
	}
	return a.Key + `="` + a.Val + `"`
}

// addressIn returns what a tag loads or sends to, or "".
func addressIn(token html.Token) string {
	for _, a := range token.Attr {
		if a.Key == "src" || a.Key == "href" || a.Key == "action" || a.Key == "data" {
			return a.Val
		}
	}
	return ""
}

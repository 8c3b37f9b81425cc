package policy

import (
	"bytes"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text/lazy"
)

// links holds the host of each link that has been found. In doubt, a text counts as a link.
type links map[string]string

// unreadable is the host of a link that is hidden too well to be read. No list of hosts has it.
const unreadable = "?"

func (l links) hosts() []string { return slices.Compact(slices.Sorted(maps.Values(l))) }

// maxNesting bounds markup within JSON within markup, and so the times that a byte is read.
const maxNesting = 6

var (
	// blockAttributes follows WP_Block_Parser, which finds a block wherever it stands.
	blockAttributes = lazy.Regexp(`(?s)<!--\s+wp:[^\s{]+\s+(\{.*?\})\s+/?-->`)
	cssURL          = lazy.Regexp(`(?i)url\(\s*['"]?([^'")]*)`)
	urlAttributes   = []string{"href", "xlink:href", "src", "action", "formaction", "data", "poster", "cite", "background", "longdesc", "usemap"}
)

func (l links) inHTML(text string, depth int) {
	l.inShortcodes(text)
	if !strings.Contains(text, "<") {
		l.inText(html.UnescapeString(text))
		return
	}
	if depth > maxNesting {
		l[text] = unreadable
		return
	}
	text = blockAttributes().ReplaceAllStringFunc(text, func(block string) string {
		name, _, _ := strings.Cut(block, "{")
		attributes := jsontext.Value(strings.TrimRight(block[len(name):], "/-> \t\r\n\f"))
		// A browser ends the comment at the first ">" of some spellings, and shows the rest.
		if l.inJSON("", attributes, depth+1) && !bytes.ContainsAny(attributes, "<>") && !strings.Contains(name, ">") {
			return "<!---->"
		}
		return block
	})
	tokens := html.NewTokenizer(strings.NewReader(text))
	for {
		switch tokens.Next() {
		case html.ErrorToken:
			// A tag that is left open takes in what the theme prints after it.
			if open := string(tokens.Raw()); open != "" && depth < maxNesting {
				l.inHTML(open+`"'>`, maxNesting)
			}
			return
		case html.TextToken:
			l.inText(string(tokens.Text()))
		case html.CommentToken:
			l.inHTML(string(tokens.Text()), depth+1)
		case html.StartTagToken, html.SelfClosingTagToken:
			// What is text to one parser is markup to another, as in noscript or svg, so all is read both ways.
			tokens.NextIsNotRawText()
			for _, attribute := range tokens.Token().Attr {
				l.inAttribute(attribute.Key, attribute.Val, depth)
			}
		default:
		}
	}
}

func (l links) inAttribute(name, value string, depth int) {
	switch {
	case strings.HasPrefix(name, "xmlns"):
	case slices.Contains(urlAttributes, name):
		l.add(value)
	case name == "srcset" || name == "ping":
		for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r <= ' ' }) {
			l.add(part)
		}
	case name == "style" && strings.Contains(value, `\`) && strings.Contains(value, "("):
		l[value] = unreadable
	case name == "style":
		for _, found := range cssURL().FindAllStringSubmatch(value, -1) {
			l.add(found[1])
		}
		l.inText(value)
	default:
		l.inHTML(value, depth+1)
	}
	if strings.Contains(value, "<") && slices.Contains(urlAttributes, name) {
		l.inHTML(value, depth+1)
	}
}

var urlKey = lazy.Regexp(`(?i)(url|href|src|link)$`)

// inJSON reads each string of a value that has that name, and reports whether the value was whole.
func (l links) inJSON(name string, value jsontext.Value, depth int) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		kind, read := decoder.StackIndex(decoder.StackDepth())
		switch {
		case token.Kind() != '"':
		case kind == '{' && read%2 == 1:
			name = token.String()
		default:
			l.inString(name, token.String(), depth)
		}
		if decoder.StackDepth() == 0 {
			return decoder.InputOffset() == int64(len(value))
		}
	}
}

func (l links) inString(name, text string, depth int) {
	switch {
	case name == "footnotes" && depth == 0 && l.inJSON("", jsontext.Value(text), 1):
	case urlKey().MatchString(name) && !strings.Contains(text, "<"):
		l.addEscaped(text)
	default:
		l.inHTML(text, depth)
	}
}

// addEscaped follows esc_url, which puts http:// before an address that has no scheme.
func (l links) addEscaped(address string) {
	address = strings.TrimSpace(html.UnescapeString(address))
	if strings.ContainsAny(address, ".%") && !strings.Contains(address, ":") && !strings.ContainsAny(address[:1], "/#?") {
		address = "http://" + address
	}
	l.add(address)
}

var (
	shortcode = lazy.Regexp(`\[[\w-]+[^\]]*\]`)
	embedded  = lazy.Regexp(`\[embed\b[^\]]*\]([^\[]*)`)
	// shortcodeAddress follows get_shortcode_atts_regex. Core's players also take a file under the name of its format.
	shortcodeAddress = lazy.Regexp(`(?i)(?:url|href|src|link|poster|mp3|ogg|flac|m4a|wav|mp4|m4v|webm|ogv|flv)[\s\x{a0}\x{200b}]*=[\s\x{a0}\x{200b}]*(?:"([^"]*)"|'([^']*)'|([^\s'"]+))`)
)

// inShortcodes finds the addresses of which a shortcode makes a link even if they have no scheme.
func (l links) inShortcodes(text string) {
	if !strings.Contains(text, "[") {
		return
	}
	for _, found := range embedded().FindAllStringSubmatch(text, -1) {
		l.addEscaped(found[1])
	}
	for _, attributes := range shortcode().FindAllString(text, -1) {
		for _, found := range shortcodeAddress().FindAllStringSubmatch(attributes, -1) {
			// shortcode_parse_atts reads a backslash as C does.
			if address := strings.Join(found[1:], ""); strings.Contains(address, `\`) {
				l[address] = unreadable
			} else {
				l.addEscaped(address)
			}
		}
	}
}

var bareURL = lazy.Regexp(`(?i)(?:\b(?:https?|ftps?):[/\\]*|(?:^|[\s"'=(\[\],])[/\\]{2,}[\w%-]+\.|\bwww\.)[^\s<"']+`)

// inText finds the addresses that WordPress embeds or makes clickable, and those in shortcodes.
func (l links) inText(text string) {
	if !strings.ContainsAny(text, `:/\`) && !strings.Contains(strings.ToLower(text), "www.") {
		return
	}
	for _, found := range bareURL().FindAllString(text, -1) {
		found, _, _ = strings.Cut(strings.TrimLeft(found, " \t\r\n\f\"'=([],"), "[/")
		if found = strings.TrimRight(found, ".,;:!?)]}”’»"); strings.HasPrefix(strings.ToLower(found), "www.") {
			found = "http://" + found
		}
		l.add(found)
	}
}

var (
	scheme    = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	asBrowser = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/")
)

// add reads an address as a browser does. One within the site has no host, and is no link here.
func (l links) add(address string) {
	address = asBrowser.Replace(strings.TrimFunc(address, func(r rune) bool { return r <= ' ' }))
	protocol := strings.ToLower(scheme().FindString(address))
	rest := address[len(protocol):]
	switch protocol {
	case "":
		if strings.HasPrefix(rest, "//") {
			break
		}
		// kses takes off what it holds to be a bad protocol, and leaves what follows.
		if before, _, found := strings.Cut(rest, ":"); found && !strings.ContainsAny(before, "/?#") {
			l[address] = unreadable
		}
		return
	case "http:", "https:", "ftp:", "ftps:":
	case "mailto:", "tel:", "sms:":
		return
	default:
		l[address] = protocol
		return
	}
	host := strings.TrimLeft(rest, "/")
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndex(host, "@")+1:]
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
		host = host[:colon]
	}
	if decoded, err := url.PathUnescape(host); err == nil {
		host = decoded
	}
	if host = strings.TrimSuffix(strings.ToLower(host), "."); host != "" {
		l[address] = host
	}
}

package postview

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/lazy"
)

// markLength is how many characters of a note are repeated in its place.
const markLength = 120

// page writes the view's markup and its words, and measures them. All that it is given is escaped.
type page struct {
	html, words strings.Builder
	// classic markup has no blocks, and its line ends count, as in wpautop.
	classic bool
	// gap is the white space that is due before the next word, unless the line ends first.
	gap string
	// line is the box that is being filled, and within has the drawn block elements that are open.
	line   box
	within []string
	boxes  []box
}

var (
	whiteSpace = lazy.Regexp(`[ \t\n]+|[^ \t\n]+(?: [^ \t\n]+)*`)
	classOf    = map[Level]string{Mention: "mention", Notice: "mention", Warning: "warning"}
)

func escape(s string) string { return html.EscapeString(text.PrintableLines(s)) }

func (p *page) write(words string, preformatted bool) {
	if preformatted {
		p.html.WriteString(escape(words))
		p.words.WriteString(words)
		for line := range strings.Lines(words) {
			if p.line.add(line, 1); strings.HasSuffix(line, "\n") {
				p.line.breaks++
			}
		}
		return
	}
	for _, run := range whiteSpace().FindAllString(words, -1) {
		if strings.Trim(run, " \t\n") == "" {
			p.gap += run
			continue
		}
		p.fillGap()
		p.html.WriteString(escape(run))
		p.words.WriteString(run)
		p.line.add(run, 1)
	}
}

func (p *page) fillGap() {
	breaks := min(strings.Count(p.gap, "\n"), 2)
	switch {
	case p.gap == "" || p.line.ems == 0:
	case p.classic && breaks > 0:
		for range breaks {
			p.lineBreak()
		}
	default:
		p.html.WriteByte(' ')
		p.words.WriteByte(' ')
		p.line.add(" ", 1)
	}
	p.gap = ""
}

func (p *page) lineBreak() {
	p.html.WriteString("<br>")
	p.endWords()
	p.line.breaks++
	p.gap = ""
}

func (p *page) endWords() {
	if words := p.words.String(); words != "" && !strings.HasSuffix(words, "\n") {
		p.words.WriteByte('\n')
	}
}

func (p *page) endLine() {
	if p.line.ems > 0 || p.line.breaks > 0 {
		p.boxes = append(p.boxes, p.line.within(p.within))
	}
	p.line, p.gap = box{}, ""
	p.endWords()
}

func (p *page) openTag(name string, block bool, attributes []html.Attribute) {
	p.fillGap()
	if block {
		p.within = append(p.within, name)
		if name != "div" && name != "figure" {
			attributes = append(attributes, html.Attribute{Key: "dir", Val: "auto"})
		}
	}
	if name == "table" {
		p.html.WriteString(`<div class="wide">`)
	}
	p.html.WriteString(html.Token{Type: html.StartTagToken, Data: name, Attr: attributes}.String())
}

func (p *page) closeTag(name string, block bool) {
	if block {
		p.endLine()
		p.within = p.within[:len(p.within)-1]
	}
	p.html.WriteString("</" + name + ">")
	if name == "table" {
		p.html.WriteString("</div>")
	}
}

func (p *page) rule() {
	p.html.WriteString("<hr>")
	p.boxes = append(p.boxes, box{margin: 2 * paragraphMargin})
}

func (p *page) picture(address string, size Size) {
	p.endLine()
	fmt.Fprintf(&p.html, `<img src="%s" alt="" width="%d" height="%d">`, html.EscapeString(address), size.Width, size.Height)
	p.boxes = append(p.boxes, box{image: size, margin: paragraphMargin})
}

// mark writes a note among the words.
func (p *page) mark(level Level, label, detail string) {
	said := markText(label, detail)
	fmt.Fprintf(&p.html, ` <bdi class="%s">%s</bdi> `, classOf[level], escape(said))
	p.line.add(said+"    ", markScale)
}

// placeholder writes a note in the place of something that the view cannot draw.
func (p *page) placeholder(level Level, label, detail string) {
	p.endLine()
	said := markText(label, detail)
	fmt.Fprintf(&p.html, `<bdi class="%s placeholder">%s</bdi>`, classOf[level], escape(said))
	b := box{indent: 28, margin: paragraphMargin + 22, lineHeight: 20}
	b.add(said, markScale)
	p.boxes = append(p.boxes, b)
}

func markText(label, detail string) string {
	detail = strings.Join(strings.Fields(text.Shorten(detail, markLength)), " ")
	if label == "" || detail == "" {
		return label + detail
	}
	return label + ": " + detail
}

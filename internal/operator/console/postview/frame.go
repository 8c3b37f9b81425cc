package postview

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"regexp"
	"sync"

	"github.com/microcosm-cc/bluemonday"
)

//go:embed frame.css
var style string

// endHeight is the room, in pixels, that a frame has beyond its content.
const endHeight = 24

// StyleSource admits a frame's style sheet to the content policy of the page around it, which the frame inherits.
var StyleSource = func() string {
	sum := sha256.Sum256([]byte(style))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}()

// sanitiser allows only what [page] writes, so that a mistake there lets nothing through.
var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowNoAttrs().OnElements("br", "hr")
	for _, rule := range elements {
		if rule.drawn != "" {
			p.AllowNoAttrs().OnElements(rule.drawn)
		}
	}
	p.AllowElements("bdi")
	p.AllowAttrs("class").Matching(regexp.MustCompile(`^(?:link|hidden|wide|(?:mention|warning)(?: placeholder)?)$`)).Globally()
	p.AllowAttrs("dir").Matching(regexp.MustCompile(`^auto$`)).Globally()
	p.AllowAttrs("colspan", "start").Matching(smallNumber()).Globally()
	p.AllowAttrs("width", "height").Matching(bluemonday.Integer).OnElements("img")
	p.AllowAttrs("src", "alt").OnElements("img")
	p.AllowURLSchemes("http", "https")
	return p
})

// Document returns the view as a page for the srcdoc of a frame, whose sandbox should allow nothing.
func (v View) Document() string {
	return `<!doctype html><meta charset="utf-8"><style>` + style + `</style><body dir="auto">` + sanitiser().Sanitize(v.html)
}

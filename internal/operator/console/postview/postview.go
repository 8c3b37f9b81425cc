// Package postview shows stored markup to a person as a reader would see it, and says all that such a view leaves out.
//
// Each token of the markup is either drawn, or put in a [Note], or both. Nothing of it is copied: the view is written
// afresh from a few plain elements, and then goes through a sanitiser. It has no link that can be followed, and
// no image but those of the site's media library. The package does no I/O.
package postview

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

// The bounds of a view. Markup past any of them gets none, and has to be read as it is.
const (
	MaxBytes      = 1 << 20
	maxTokens     = 40_000 // with their attributes
	maxAttributes = 200    // of one element
)

// Site is what a view needs to know of the site.
type Site struct {
	// URL is the site's address, against which links are judged.
	URL *url.URL
	// Library has the size of each image that may be loaded, by its address.
	Library map[string]Size
}

// Size is an image's, in pixels.
type Size struct{ Width, Height int }

// View is one field's markup, made ready for a person.
type View struct {
	// Text has the words alone, a line for each paragraph.
	Text string
	// Notes are in the order of the markup.
	Notes []Note
	// TooLarge is set, and all else is empty, for markup past the bounds.
	TooLarge bool

	html  string
	boxes []box
}

// Level says how much a note matters.
type Level int

const (
	// Formatting only changes how the words look.
	Formatting Level = iota
	// Mention is ordinary, but cannot be seen by reading the post.
	Mention
	// Notice is ordinary too, but leads beyond what the view can show.
	Notice
	// Warning may mislead the person or a reader, or run in a reader's browser.
	Warning
)

// Note is something in the markup other than its words. About and Detail are the author's text.
type Note struct {
	Level Level
	// Kind is the same for two notes of which an edit may turn one into the other, such as any two links.
	Kind, Label string
	// About is the start of the words that the note is about, if there are any.
	About, Detail string
	// Covers is the length of all the words of a link or a warning, so that an edit cannot stretch one unnoticed.
	Covers int
}

// Read makes a view. Its time and memory are linear in the markup.
func Read(markup string, site Site) View {
	if len(markup) > MaxBytes {
		return View{TooLarge: true}
	}
	r := newReader(site, !strings.Contains(markup, "<!-- wp:"))
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for read := 0; read < maxTokens; read++ {
		kind := tokens.Next()
		raw := string(tokens.Raw())
		if kind == html.ErrorToken {
			return r.finish(raw)
		}
		token := tokens.Token()
		if read += len(token.Attr); len(token.Attr) > maxAttributes {
			break
		}
		r.read(token, raw)
	}
	return View{TooLarge: true}
}

// IsEmpty reports whether the view draws nothing.
func (v View) IsEmpty() bool { return v.html == "" }

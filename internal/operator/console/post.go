package console

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/operator/console/postview"
	"wp-agent-gateway/internal/wp/names"
)

// frameWidths are the widths for which a frame's height is worked out. static/post.css picks among them.
var frameWidths = []int{280, 325, 355, 378, 395, 480, 560, 640}

// viewer shows the objects of one page.
type viewer struct {
	site  postview.Site
	zone  *time.Location
	found names.Found
	differ
	// spent is about how many bytes the views so far have taken.
	spent int
	// folders has the addresses under which the page may load images.
	folders map[string]bool
}

// imageAddress matches an address that is safe in a content policy up to its last slash. It has no query, so it can only name a file.
var imageAddress = regexp.MustCompile(`^(https?://[\w.:-]+/(?:[\w.~-]+/)*)[^/\\?#\s]+$`)

// learn admits the images that the site has named, and keeps on its own host.
func (v *viewer) learn(found names.Found) {
	v.found, v.site.Library, v.folders = found, map[string]postview.Size{}, map[string]bool{}
	for _, files := range found.Images {
		for _, file := range files {
			if parts := imageAddress.FindStringSubmatch(file.Address); parts != nil && v.site.Holds(file.Address) {
				v.site.Library[file.Address], v.folders[parts[1]] = postview.Size{Width: file.Width, Height: file.Height}, true
			}
		}
	}
}

// widenPolicy lets the page, and so its frames, use the frames' style sheet and the admitted images.
func (v *viewer) widenPolicy(h http.Header) {
	h.Set("Content-Security-Policy", strings.NewReplacer(
		"style-src 'self'", "style-src 'self' "+postview.StyleSource,
		"img-src 'self'", strings.Join(append([]string{"img-src 'self'"}, slices.Sorted(maps.Keys(v.folders))...), " "),
	).Replace(contentPolicy))
}

func (c *console) viewerOf(site string) *viewer {
	v := &viewer{site: postview.Site{URL: new(url.URL)}, zone: c.Operator.Zone(site)}
	if settings := c.Operator.Config().Sites[site]; settings != nil {
		if address, err := url.Parse(settings.URL + "/"); err == nil {
			v.site.URL = address
		}
	}
	return v
}

// post is an object as a reader would see it, with what a call changes in it.
type post struct {
	Title  string
	Image  *names.File
	Byline []fact
	Bodies []body
	// Facts are the fields that are neither in the byline nor among the changes.
	Facts []fact
	Notes noteList
	// Changed and Edits are empty for a new object.
	Changed []fact
	Edits   []edit
	// Whole is set if the person has to read all of it, and not only what changes.
	Whole bool
	// TooLarge is set if one of its texts has no view.
	TooLarge bool
}

// body is a text in its frame. Label is "" for the main one.
type body struct {
	Label, Document string
	Heights         []frameHeight
}

type frameHeight struct{ Width, Height int }

var bylineLabels = []string{"Author", "Commenter", "On the post", "Date", "Parent", "Categories", "Tags"}

// show leaves the bodies out unless framed is set.
func (v *viewer) show(o *object, publishes, framed bool) *post {
	p := &post{Whole: o.id == 0 || o.deleted || publishes, Image: v.picture(o.image())}
	p.Changed, p.Facts = v.facts(o)
	for _, label := range bylineLabels {
		if at := slices.IndexFunc(p.Facts, func(f fact) bool { return f.Label == label }); at >= 0 {
			p.Byline, p.Facts = append(p.Byline, p.Facts[at]), slices.Delete(p.Facts, at, at+1)
		}
	}
	var notes []postview.Note
	for _, field := range slices.Concat(titleFields, bodyFields) {
		isTitle := slices.Contains(titleFields, field)
		if o.after[field] == nil || !framed && !isTitle && !o.changes(field) {
			continue
		}
		view := v.read(o.after[field])
		notes, p.TooLarge = append(notes, view.Notes...), p.TooLarge || view.TooLarge
		if o.changes(field) && o.id != 0 {
			was := v.read(o.before[field])
			if p.TooLarge = p.TooLarge || was.TooLarge; !was.TooLarge && !view.TooLarge {
				p.Edits = append(p.Edits, v.editOf(labelOf(field), was, view))
			}
		}
		switch {
		case isTitle && (o.after["title"] == nil || o.after["name"] == nil): // Of two, the site ignores one.
			p.Title = view.Text
		case framed && !view.IsEmpty():
			p.Bodies = append(p.Bodies, bodyOf(field, view))
		}
	}
	p.Notes = listNotes(notes)
	return p
}

// read makes a view, until the page has spent its allowance on them.
func (v *viewer) read(value jsontext.Value) postview.View {
	const allowance, perNote = 8 << 20, 300
	markup := markupOf(value)
	if v.spent > allowance && markup != "" {
		return postview.View{TooLarge: true}
	}
	view := postview.Read(markup, v.site)
	v.spent += len(markup) + perNote*len(view.Notes)
	return view
}

func bodyOf(field string, view postview.View) body {
	b := body{Document: view.Document()}
	if field != "content" {
		b.Label = labelOf(field)
	}
	for _, width := range frameWidths {
		b.Heights = append(b.Heights, frameHeight{width, view.Height(width)})
	}
	return b
}

// picture returns the narrowest size of an image that fills the page, or else its widest, or nil.
func (v *viewer) picture(id int64) (chosen *names.File) {
	const wideEnough = 760
	for _, file := range v.found.Images[id] {
		if _, admitted := v.site.Library[file.Address]; admitted && (chosen == nil || chosen.Width < wideEnough) {
			chosen = &file
		}
	}
	return chosen
}

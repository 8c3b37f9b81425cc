package postview

import (
	"strings"

	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text/lazy"
)

var (
	// layoutAttributes only place or style an element, as long as their value is a plainValue.
	layoutAttributes = setOf(`id name lang dir width height target rel colspan rowspan span scope start reversed type loading decoding
		fetchpriority sizes align valign border cellpadding cellspacing datetime open role tabindex aria-hidden data-id data-type data-align data-fn face`)
	plainValue = lazy.Regexp(`^[\w.%:#|+-]{0,48}(?: [\w-]{1,12}){0,2}$`)
	address    = lazy.Regexp(`(?i)[/\\]\s*[/\\]|\b(?:javascript|data|mailto|https?):|\bwww\.`)
	// loading finds a style that names a file, or has an escape that could spell that.
	loading     = lazy.Regexp(`(?i)(?:url|src|image(?:-set)?)\(|\\`)
	smallNumber = lazy.Regexp(`^[1-9]\d?$`)
)

// attributes is what an element's attributes mean for the view.
type attributes struct {
	// drawn are the attributes of the view's element.
	drawn []html.Attribute
	// marked are the notes to show in the element's place.
	marked   []int
	src, alt string
}

// readAttributes puts each attribute in a note. An image's source and description are left to [reader.image].
func (r *reader) readAttributes(token html.Token, e *element) (found attributes) {
	mark := func(level Level, kind, label, detail string) {
		at := r.note(level, kind, label, detail)
		found.marked, e.notes = append(found.marked, at), append(e.notes, at)
	}
	var hiding []string
	var class string
	if e.name == "template" || e.name == "dialog" || e.name == "rp" {
		hiding = append(hiding, "<"+e.name+">")
	}
	for _, a := range token.Attr {
		switch {
		case a.Key == "href" && e.name == "a":
			e.link, class = r.note(Mention, "link", "Link", a.Val)+1, "link"
		case a.Key == "src" && e.name == "img":
			found.src = a.Val
		case a.Key == "alt" && e.name == "img":
			found.alt = a.Val
		case a.Key == "class":
			hides, foreign := e.look.takeClasses(a.Val)
			hiding = append(hiding, hides...)
			if foreign != nil {
				mark(Mention, "class", "Class that the theme may style or hide", strings.Join(foreign, " "))
			}
			r.note(Formatting, "class", "Classes", a.Val)
		case a.Key == "style":
			hiding = append(hiding, e.look.takeStyle(a.Val)...)
			if address().MatchString(a.Val) || loading().MatchString(a.Val) {
				mark(Warning, "style", "Style that may load something", a.Val)
			} else {
				r.note(Formatting, "style", "Style", a.Val)
			}
		case a.Key == "color" || a.Key == "bgcolor":
			hiding = append(hiding, e.look.takeStyle(strings.Replace(a.Key, "bg", "background-", 1)+":"+a.Val)...)
			r.note(Formatting, "style", "Style", describeAttribute(a))
		case a.Key == "hidden", a.Key == "popover", (a.Key == "width" || a.Key == "height") && isTiny(a.Val):
			hiding = append(hiding, describeAttribute(a))
		case a.Key == "dir" && e.name == "bdo":
			mark(Warning, "hidden", "Text that a reader sees reversed", describeAttribute(a))
		case a.Key == "title":
			mark(Mention, "title", "Text shown on hovering", a.Val)
		case a.Key == "srcset":
			mark(Warning, "attribute", "Images that a reader may get in its place", a.Val)
		case strings.HasPrefix(a.Key, "on"), strings.HasPrefix(a.Key, "data-wp-"): // The second is for WordPress's Interactivity API.
			mark(Warning, "code", "Script", describeAttribute(a))
		case layoutAttributes[a.Key] && plainValue().MatchString(a.Val):
			r.note(Formatting, "attribute", "Attribute", describeAttribute(a))
			if (a.Key == "colspan" || a.Key == "start") && smallNumber().MatchString(a.Val) {
				found.drawn = append(found.drawn, a)
			}
		case address().MatchString(a.Val):
			mark(Warning, "attribute", "Attribute with an address", describeAttribute(a))
		default:
			mark(Mention, "attribute", "Attribute", describeAttribute(a))
		}
	}
	hiding = append(hiding, r.takeBlockStyles(e.look)...)
	if hiding != nil {
		mark(Warning, "hidden", "May be hidden from readers", strings.Join(hiding, "; "))
		e.look.hidden, class = true, "hidden"
	}
	if class != "" {
		found.drawn = append(found.drawn, html.Attribute{Key: "class", Val: class})
	}
	return found
}

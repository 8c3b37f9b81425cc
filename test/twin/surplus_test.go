package twin

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"wp-agent-gateway/enforce"
)

// A precaution is one way in which the gateway keeps PHP from deciding as a user with surplus. Several can apply to one reply.
// Each is named after its row under "Surplus" in docs/reference/rules.md.
type precaution struct {
	name string
	// refuses explains a refusal, and withholds one lacking fact. Either may be nil.
	refuses   func(*comparison) bool
	withholds func(k *comparison, place, value string) bool
}

var precautions = []precaution{
	{name: "A plugin's route or ability", refuses: func(k *comparison) bool {
		return k.refusal.Reason() == enforce.Unmapped && (k.refusedFor(`^The ability .* does not say`) || !coreRoute.MatchString(k.call.route()))
	}},
	{
		name: "A plugin's field or meta key",
		refuses: func(k *comparison) bool {
			// Some calls send one type the fields of another.
			return k.refusedFor(`The route itself does not know "(meta\.)?(` + k.site.anyField() + `|url|categories|tags|genres)"`)
		},
		withholds: func(k *comparison, place, value string) bool {
			return matches(`^body.*\.(`+k.site.anyField()+`)($|[.\[])`, place) || strings.HasSuffix(place, ".class_list[]") && marker.MatchString(value)
		},
	},
	{
		name:    "The block renderer and widgets' previews",
		refuses: func(k *comparison) bool { return k.refusedFor(`^/wp/v2/(block-renderer|widget-types)/\S+ runs blocks`) },
		withholds: func(k *comparison, place, _ string) bool {
			return k.isAbout(`/(widgets|sidebars)\b`) && matches(`\.rendered(_form)?$`, place) ||
				k.isAbout(`^OPTIONS /wp/v2/(block-renderer|widget-types/\w+/)`) && place == "header.allow"
		},
	},
	{name: "Any other post, a revision, a held comment", withholds: func(k *comparison, place, value string) bool {
		switch {
		case !strings.HasSuffix(place, ".rendered"):
			return false
		case strings.Contains(value, varies) || k.isAbout(`_loop\}`):
			return true
		case k.who.user != "administrator" && matches(`body of \w+_(private|draft)_book`, value):
			// The user may read it, but not its stored markup.
			return true
		case strings.HasSuffix(place, ".title.rendered"):
			return matches(`^(Private|Protected): `, value)
		case strings.HasSuffix(place, ".description.rendered"):
			// WordPress puts a link to the file before the text, and makes an empty caption of that.
			return strings.HasPrefix(value, `<p class="attachment">`)
		case strings.HasSuffix(place, ".caption.rendered"):
			return k.call.file != ""
		}
		return k.isAbout(`^POST /batch/v1 .*"password":`) && strings.HasPrefix(place, "body.responses[1]")
	}},
	{name: "A published post", refuses: func(k *comparison) bool {
		return k.isAbout(`/club/v1/events/`) && len(k.ours.public) > 0 && k.ours.Status == http.StatusNotFound
	}, withholds: func(k *comparison, place, value string) bool {
		switch {
		case k.isAbout(`/search\?|/oembed/`) && (matches(hints, place) || strings.Contains(value, varies)):
			return true
		case k.isAbout(`/search\?|search=`) && matches(k.site.rowsOf("_protected_post")+`|^(body\.)?header\.(x-wp-total|link)`, place),
			k.isAbout(`/posts\?.*search=`) && k.isAbout(`page=2|_fields=`):
			// A visitor's search leaves out the posts that have a password, which moves later pages and rows without an id.
			return len(k.ours.public) > 0
		case strings.Contains(place, "._embedded."):
			return k.visitorGot(`"_embedded"`) || k.isAbout(`password=`) && matches(hints, place)
		case strings.HasSuffix(place, ".rendered") && k.isAbout(`^POST /wp/v2/comments .*\[club_post `):
			// The shortcode shows a visitor less.
			return len(k.ours.public) > 0
		case strings.Contains(place, "._links.wp:featuredmedia"):
			return k.visitorGot(`"_links"`)
		case strings.HasSuffix(place, ".rendered") && matches(`zq9posts`+k.site.values["restricted"]+`post`, value):
			return true
		}
		return k.isAbout(`/club/v1/events`)
	}},
}

func (k *comparison) visitorGot(text string) bool {
	return bytes.Contains(bytes.Join(k.ours.public, nil), []byte(text))
}

var coreRoute = regexp.MustCompile(`^/(wp/v2|wp-[a-z-]+/v1|oembed|batch|$)`)

func (s *seeded) anyField() string {
	quoted := make([]string, len(s.fields))
	for i, name := range s.fields {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return strings.Join(quoted, "|")
}

// setPrecautionsAside takes from the lacking facts all that precautions explain, and names the first that explains any.
func (k *comparison) setPrecautionsAside() (name string) {
	if !k.site.hasSurplus(k.who) {
		return ""
	}
	for _, p := range slices.Backward(precautions) {
		before := len(k.lacking)
		if p.refuses != nil && p.refuses(k) {
			k.lacking = nil
		} else if p.withholds != nil && k.ours.succeeded() {
			k.lacking = slices.DeleteFunc(k.lacking, func(fact string) bool {
				place, value := split(fact)
				return p.withholds(k, place, value)
			})
		}
		if len(k.lacking) < before {
			name = p.name
		}
	}
	return name
}

package twin

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A reason is one way in which the gateway is knowingly stricter than the twin.
type reason struct {
	name     string
	explains func(*comparison) bool
}

var reasons = []reason{
	{"A type that hides its author", func(k *comparison) bool {
		if k.isAbout(`/search\?`) {
			return k.lacksOnly(hints) && k.lacksOnlyRows(`_notice`)
		}
		return k.isAbout(authorless) && (k.lacksOnly(hints+`|^body(\.body)?\[#\d+\]|^body\.(preview_)?link`) || k.refusedFor(`anyone's|"(\w+_others_|read_private_|edit_theme_options|\w+_posts)`))
	}},
	{"The status before the trash", func(k *comparison) bool {
		return k.isAbout(`own_(trash|retracted)_p|others_(trash|retracted)_p`) && (k.lacksOnly(hints) || k.refusedFor(`your own trashed|Reading th|that post`)) ||
			k.isAbout(`on_others_retracted_comment`) && k.who.user == "editor" && !k.ours.succeeded() ||
			k.isAbout(`DELETE`) && k.lacksOnly(hints) && shows(k.ours.Reply, `"status":"trash"`) ||
			k.isAbout(`DELETE.*own_protected_post`) && k.lacksOnly(hints+`|\.(content|excerpt)\.rendered = `) && shows(k.ours.Reply, `"status":"trash"`) ||
			k.isAbout(`status=[\w,]*trash`) && k.lacksOnly(`^body`) ||
			k.isAbout(`_retracted_media`) && (k.lacksOnly(hints) || k.refusedFor(`^Reading this`)) || k.isAbout(`/media\?`) && k.lacksOnlyRows(`_retracted_media`)
	}},
	{"An earlier item of a batch may fail", func(k *comparison) bool {
		return k.call.route() == "/batch/v1" && k.ours.Text("data.batch_item") == "2"
	}},
	{"A part that WordPress would drop", func(k *comparison) bool {
		return k.isAbout(`/autosaves|/media\?status=`) && k.refusedFor(`^Publishing`) || k.refusedFor(`^Changing a comment's address`)
	}},
	{"Publishing without the check", func(k *comparison) bool {
		return k.refusedFor(`Publishing a scheduled post`) || k.isAbout(`"status":"featured"`) && k.refusedFor(`^Publishing`)
	}},
	{"Attaching media to another's post", func(k *comparison) bool { return k.refusedFor(`^Attaching media`) }},
	{"A comment that the site would approve", func(k *comparison) bool {
		return k.lacksOnly(`^body\.status = approved$|comment_approved = 1$|/comment_count = `)
	}},
	{"An empty status filter", func(k *comparison) bool { return k.isAbout(`status=(&|,|$)|GET.*"status":null`) && k.ours.succeeded() }},
	{"A photo's title", func(k *comparison) bool { return k.isAbout(`\.jpg`) && k.lacksOnly(`title|slug|post_name|link`) }},
	{"A template that WordPress would save by halves", func(k *comparison) bool { return k.refusedFor(`^Saving a template for`) }},
	{"A block that can publish a menu", func(k *comparison) bool { return k.refusedFor(`which can publish a menu`) }},
	{"An author of private posts only", func(k *comparison) bool {
		return k.isAbout(`private_only_user`) && k.refusedFor(`who has published nothing`) ||
			k.isAbout(`_embed`) && k.lacksOnlyRows(`private_only_user`) ||
			k.isAbout(`authors_publish_post\}\?_embed .*"private"`) && k.lacksOnlyRows(`authors_user`)
	}},
	{"A public sidebar", func(k *comparison) bool { return k.isAbout(`public_sidebar`) && k.refusedFor(`^Reading widgets`) }},
	{"Encoded widget settings", func(k *comparison) bool { return k.refusedFor(`^Sending a widget's settings encoded`) }},
	{"What the user cannot list", func(k *comparison) bool {
		return k.who.user != "administrator" &&
			(k.refusedFor(`^Reading this book cannot be checked`) || k.isAbout(`/media\?.*_fields`) && k.lacksOnly(`^body\[\]`) ||
				k.isAbout(`_(book|memo)\}|orphan_comment`) && k.lacksOnly(hints) || k.isAbout(`/global-styles/`) && k.lacksOnly(`\._links\.(curies|wp:action-publish)`) ||
				k.isAbout(`orphan_comment`) && k.refusedFor(`^Changing this comment`))
	}},
	{"Abilities that the agent cannot run", func(k *comparison) bool {
		return k.isAbout(`/abilities/core/get-site-info`) && (k.refusedFor(`^The ability`) || k.lacksOnly(hints)) ||
			k.call.route() == "/wp-abilities/v1/abilities" && k.ours.succeeded()
	}},
	{"Allow beside a list of notes", func(k *comparison) bool { return k.isAbout(`type=note`) && k.lacksOnly(`^header\.allow = POST$`) }},
	{"A check that a later release added", func(k *comparison) bool {
		return strings.HasPrefix(k.site.Version, "6.") && (k.refusedFor(`^Changing whether a post is sticky|^Moving a comment`) ||
			k.isAbout(`/(posts|pages|books|memos)\?context=edit`) && k.lacksOnly(`^body\[#\d+\]`))
	}},
	{"Searching users on an old release", func(k *comparison) bool { return k.refusedFor(`^Searching users`) }},
}

const (
	authorless = `/(notices|blocks|navigation|menu-items)\b`
	hints      = `targetHints\.allow|header\.allow`
)

var compiled sync.Map // patterns, by their text

func matches(pattern, text string) bool {
	expression, ok := compiled.Load(pattern)
	if !ok {
		expression, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return expression.(*regexp.Regexp).MatchString(text)
}

func (k *comparison) isAbout(pattern string) bool { return matches(pattern, k.call.String()) }

// refusedFor looks at a refusal's message.
func (k *comparison) refusedFor(pattern string) bool {
	return k.ours.forbidden() && matches(pattern, k.refusal.Text("message"))
}

func (k *comparison) lacksOnly(pattern string) bool {
	return k.ours.succeeded() && !slices.ContainsFunc(k.lacking, func(fact string) bool { return !matches(pattern, fact) })
}

// lacksOnlyRows reports whether all that is lacking lies in the rows of seeded objects with that in their name.
func (k *comparison) lacksOnlyRows(part string) bool { return k.lacksOnly(k.site.rowsOf(part)) }

// rowsOf is a pattern for the rows of seeded objects with that in their name.
func (s *seeded) rowsOf(part string) string {
	var ids []string
	for name, id := range s.values {
		if strings.Contains(name, part) && number(id) > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return `\[#(` + strings.Join(ids, "|") + `)\]`
}

func TestTheDocsNameEveryReason(t *testing.T) {
	docs, err := os.ReadFile("../../docs/reference/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	wantRow := func(name string) {
		if !strings.Contains(string(docs), "| "+name+" |") {
			t.Errorf("docs/reference/rules.md has no row for %q", name)
		}
	}
	for _, r := range reasons {
		wantRow(r.name)
	}
	for _, p := range precautions {
		wantRow(p.name)
	}
}

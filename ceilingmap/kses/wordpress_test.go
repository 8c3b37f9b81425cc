package kses

import (
	_ "embed"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/test/wptest"
)

var (
	//go:embed testdata/lists.php
	listsPHP string
	//go:embed testdata/filter.php
	filterPHP string
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

func TestAgreesWithWordPress(t *testing.T) {
	for version, want := range map[wptest.Version]release{wptest.Latest: wp71, wptest.V68: wp68, wptest.V61: wp61} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			samples := generate(want)
			var rules *Rules
			if !t.Run("asking the site", func(t *testing.T) { // holds the site no longer than PHP needs it
				site := wptest.OpenVersion(t, version)
				if rules = rulesOf(t, site); rules.release != want {
					t.Fatalf("WordPress %s got the lists of release %d, want %d", site.Version, rules.release, want)
				}
				t.Run("it allows all that our lists do", func(t *testing.T) { testLists(t, site, rules) })
				t.Run("the theme's patterns and templates pass", func(t *testing.T) { testTheme(t, site, rules) })
				t.Run("what the block editor saves passes", func(t *testing.T) { testEditor(t, site, rules) })
				t.Run("global styles pass when it keeps them", func(t *testing.T) { testStyles(t, site, rules) })
				t.Run("uploads pass only when it accepts them", func(t *testing.T) { testUploads(t, site, want) })
				save(t, site, samples)
			}) {
				return
			}
			t.Run("generated markup passes when it loses nothing", func(t *testing.T) { testSamples(t, rules, samples) })
		})
	}
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.500s", err, data)
	}
	return value
}

func rulesOf(t *testing.T, site *wptest.Site) *Rules {
	index := decode[struct {
		Routes map[string]jsontext.Value `json:"routes"`
	}](t, site.Direct(t, "", "GET", "/index.php?rest_route=/", "").Body)
	return For(func(template string) bool { return index.Routes[template] != nil })
}

func testLists(t *testing.T, site *wptest.Site, rules *Rules) {
	output := site.PHP(t, listsPHP, nil)
	theirs := decode[lists](t, output)
	within := func(what string, ours set, theirs []string) {
		for name := range ours {
			if !slices.Contains(theirs, name) {
				t.Errorf("%s: we allow %s, and WordPress %s does not", what, name, site.Version)
			}
		}
	}
	for field, pair := range map[string]struct {
		ours   elements
		theirs map[string][]string
	}{"post": {rules.post, theirs.Post}, "title": {rules.title, theirs.Title}, "comment": {rules.comment, theirs.Comment}} {
		for element, attributes := range pair.ours {
			if _, ok := pair.theirs[element]; !ok {
				t.Errorf("%s: we allow <%s>, and WordPress %s does not", field, element, site.Version)
			}
			within(field+" <"+element+">", attributes, pair.theirs[element])
		}
	}
	within("protocols", rules.protocols, theirs.Protocols)
	within("properties", rules.properties, theirs.Properties)
	within("properties with URLs", rules.urlProperties, theirs.URLProperties)
	within("properties with gradients", rules.gradientProperties, theirs.GradientProperties)
	within("functions", rules.functions, theirs.Functions)
	for _, name := range theirs.URIAttributes {
		if !rules.uriAttributes[name] {
			t.Errorf("WordPress %s checks the URL in %s, and we do not", site.Version, name)
		}
	}
	if rules.release == wp71 {
		within("extensions", newSet(strings.Fields(extensions)), decode[struct {
			Extensions []string `json:"extensions"`
		}](t, output).Extensions)
	}
}

func testTheme(t *testing.T, site *wptest.Site, rules *Rules) {
	texts := decode[map[string]string](t, site.PHP(t, `
		$texts = array();
		foreach ( array( 'patterns/*.php', 'templates/*.html', 'parts/*.html' ) as $files ) {
			foreach ( glob( get_stylesheet_directory() . "/$files" ) as $file ) {
				ob_start();
				include $file;
				$texts[ basename( dirname( $file ) ) . '/' . basename( $file ) ] = ob_get_clean();
			}
		}
		echo wp_json_encode( $texts );`, nil))
	if len(texts) < 10 {
		t.Fatalf("the theme has only %d patterns and templates", len(texts))
	}
	for name, text := range texts {
		if found := rules.Content(text); found != "" {
			t.Errorf("%s is refused for %s", name, found)
		}
		for loss := range rules.ContentLosses(text) {
			t.Errorf("%s would lose %s", name, loss.Construct)
		}
	}
	t.Logf("%d patterns, templates and parts", len(texts))
}

func testStyles(t *testing.T, site *wptest.Site, rules *Rules) {
	var samples []*sample
	for _, place := range []string{
		`"styles":{"color":{"text":VALUE}}`,
		`"styles":{"color":{"gradient":VALUE}}`,
		`"styles":{"elements":{"link":{":hover":{"color":{"text":VALUE}}}}}`,
		`"styles":{"blocks":{"core/group":{"spacing":{"padding":{"top":VALUE}}}}}`,
		`"styles":{"typography":{"fontFamily":VALUE}}`,
		`"styles":{"blocks":{"core/group":{"css":VALUE}}}`,
		`"settings":{"color":{"palette":{"custom":[{"name":"Sea (dark)","slug":"sea","color":VALUE}]}}}`,
		`"settings":{"color":{"palette":{"custom":[{"name":"Sea","slug":VALUE,"color":"#00f"}]}}}`,
	} {
		for _, value := range []string{
			"#ff0000", "teal", "1.5rem", "var:preset|color|base", "var(--wp--preset--color--base)", "clamp(1rem, 2vw, 3rem)", `"Fira Code", monospace`,
			"linear-gradient(90deg,rgb(1,2,3) 0%,#fff 100%)", "rgba(0,0,0,0.5)", "url(https://example.com/a.png)", "url(javascript:x)", "expression(x)", "red}body{x", `\61`,
		} {
			members := strings.Replace(place, "VALUE", encode(value), 1)
			samples = append(samples, &sample{Field: "styles", Text: `{"version":2,"isGlobalStylesUserThemeJSON":true,` + members + "}"})
		}
	}
	save(t, site, samples)
	hasValue := regexp.MustCompile(`"(styles|settings)":.*:"`) // each sample has one, or one preset
	for _, s := range samples {
		found := rules.GlobalStyles(jsontext.Value(s.Text))
		if kept := hasValue.MatchString(s.saved); kept != (found == "") {
			t.Errorf("%s\nis saved as %s\nand we found %q", s.Text, s.saved, found)
		}
		if asContent := rules.Content(s.Text); asContent != found {
			t.Errorf("%s gives %q as content, want %q", s.Text, asContent, found)
		}
	}
	t.Logf("%d values", len(samples))
}

func testUploads(t *testing.T, site *wptest.Site, version release) {
	g := generator{Rand: rand.New(rand.NewPCG(2, uint64(version)))}
	names := make([]string, 2000)
	for i := range names {
		names[i] = g.some(5, "", func() string {
			return g.pick("a", ".", ".html", ".HTM", ".ht", "ml", "mł", ".js", ".php", ".svg", "(", " ", "-", "_", "%", "/", "\x00", "\n", "é")
		}) + g.pick(".jpg", ".PNG", ".key", "")
	}
	// For each name: whether anyone may upload it, and whether it is stored with an .html for an administrator.
	verdicts := decode[[][2]bool](t, site.PHP(t, `
		$names   = json_decode( stream_get_contents( STDIN ) );
		$allowed = array_map( fn( string $n ): bool => wp_check_filetype( $n )['ext'] && wp_check_filetype( sanitize_file_name( $n ) )['ext'], $names );
		wp_set_current_user( get_user_by( 'login', 'administrator' )->ID );
		$html = array_map( fn( string $n ): bool => (bool) preg_match( '/\.html?(\.|$)/i', sanitize_file_name( $n ) ), $names );
		echo wp_json_encode( array_map( null, $allowed, $html ) );`, []byte(encode(names))))
	passed := 0
	for i, name := range names {
		if capability, _ := Upload(name); capability == "" {
			if passed++; !verdicts[i][0] || verdicts[i][1] {
				t.Errorf("passed %q: allowed to everyone %t, stored as HTML %t", name, verdicts[i][0], verdicts[i][1])
			}
		}
	}
	if t.Logf("%d names, %d pass", len(names), passed); passed < len(names)/3 {
		t.Error("too few names pass to show anything")
	}
}

type sample struct {
	Field      string `json:"field"`
	Text       string `json:"text"`
	markup     string // the text, or the footnote in it
	wellFormed bool
	saved      string
}

func generate(version release) (samples []*sample) {
	random := rand.New(rand.NewPCG(1, uint64(version)))
	add := func(field string, count int, g generator) {
		for i := range count {
			s := &sample{Field: field, wellFormed: i%2 == 0}
			if s.wellFormed {
				s.markup = g.wellFormed(2)
			} else {
				s.markup = g.broken()
			}
			if s.Text = s.markup; field == "footnotes" {
				s.Text = g.footnotes(s.markup)
			}
			samples = append(samples, s)
		}
	}
	add("content_save_pre", 6000, generator{Rand: random, customCSS: version >= wp71})
	for g := (generator{Rand: random}); len(samples) < 9000; { // one attribute alone, so that no other fault hides its own
		name := g.pick("href", "style")
		text := "<a " + name + g.value(name) + ">"
		samples = append(samples, &sample{Field: "content_save_pre", Text: text, markup: text, wellFormed: true})
	}
	add("title_save_pre", 1000, generator{Rand: random, short: true})
	add("pre_comment_content", 1000, generator{Rand: random, short: true})
	if version >= wp68 { // footnotes came with 6.3
		add("footnotes", 1000, generator{Rand: random})
	}
	return samples
}

func save(t *testing.T, site *wptest.Site, samples []*sample) {
	saved := decode[[]string](t, site.PHP(t, filterPHP, []byte(encode(samples))))
	for i, s := range samples {
		s.saved = saved[i]
	}
}

func testSamples(t *testing.T, rules *Rules, samples []*sample) {
	checks := map[string]func(string) string{
		"content_save_pre": rules.Content, "title_save_pre": rules.Title, "pre_comment_content": rules.Comment, "footnotes": rules.Footnotes,
	}
	type tally struct{ passed, refused, stricter int }
	tallies := map[bool]*tally{true: {}, false: {}}
	for _, s := range samples {
		found, lost := checks[s.Field](s.Text), loses(s.Text, s.saved)
		switch count := tallies[s.wellFormed]; {
		case found == "" && lost:
			t.Errorf("%s: passed %q\nwhich is saved as %q", s.Field, s.Text, s.saved)
		case found == "":
			count.passed++
			assertHarmless(t, rules, s.markup)
		case lost:
			count.refused++
		case s.wellFormed:
			t.Errorf("%s: refused %q\nfor %s, though it is saved as %q", s.Field, s.Text, found, s.saved)
		default:
			count.stricter++
		}
	}
	for wellFormed, count := range tallies {
		t.Logf("well-formed %t: %+v", wellFormed, *count)
		if min(count.passed, count.refused) < len(samples)/20 {
			t.Error("the samples are too one-sided to show anything")
		}
	}
}

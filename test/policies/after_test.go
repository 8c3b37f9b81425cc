package policies_test

import (
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest"
)

var (
	writes = flag.Int("policies.writes", 36, "how many random writes to compare with what WordPress stores")
	seed   = flag.Uint64("policies.seed", 1, "the seed of those writes")
)

// spellings holds, for each field, values that WordPress takes.
type spellings map[string][]string

var (
	dates = []string{`"2020-03-04T05:06:07"`, `"2091-07-01T09:00:00"`, `"2091-01-01 09:00:00+05:00"`, `"2020-07-01T23:30:00.5Z"`, `"2021-10-31T02:30:00"`, `null`}
	texts = []string{`"Plain"`, `" Padded "`, `{"raw":"Raw words"}`, `{"raw":""}`, `{"raw":"0"}`, `{"rendered":"x"}`, `""`, `"<p>Caf\u00e9</p>"`}

	anyPost = spellings{
		"title": texts, "content": texts, "excerpt": texts, "date": dates, "date_gmt": dates,
		"status": {`"draft"`, `"publish"`, `"future"`, `"pending"`, `"private"`}, "password": {`""`, `"secret"`},
		"slug":   {`"fresh"`, `"Two  Words"`, `""`, `"own_publish_post"`, `"own_publish_page"`, `"2020"`, `"caf\u00e9"`},
		"author": {`1`, `"02"`, `0`}, "comment_status": {`"open"`, `"closed"`}, "featured_media": {`0`, `"300"`, `999`},
	}
	postSpellings = with(anyPost, spellings{
		"categories": {`[201]`, `"202,201"`, `["0201"]`, `[]`, `""`, `[201,201]`, `[999]`, `201`, `[2.01e2]`}, "tags": {`[204]`, `[]`, `"204 999"`},
		"sticky": {`true`, `"1"`, `"FALSE"`, `0`}, "format": {`"aside"`, `"standard"`}, "meta": {`{"footnotes":"[]"}`, `{}`},
	})
	pageSpellings = with(anyPost, spellings{"parent": {`0`, `101`, `"0102"`, `103`}, "menu_order": {`3`, `"-2"`}, "sticky": {`true`}, "categories": {`[201]`}})

	targets = []struct {
		collection string
		ids        []string
		fields     spellings
		// required is sent with every creation.
		required string
	}{
		{posts, []string{"{own_draft_post}", "{own_publish_post}", "{others_draft_post}", "110"}, postSpellings, `{"title":"New"}`},
		{posts, []string{"{own_draft_post}/autosaves", "{own_publish_post}/autosaves", "110"}, postSpellings, `{"title":"New"}`},
		{pages, []string{"101", "102", "103", "{own_draft_page}"}, pageSpellings, `{"title":"New"}`},
		{"/wp-json/wp/v2/media", []string{"300"}, spellings{
			"title": texts, "caption": texts, "description": texts, "alt_text": {`" An  owl "`, `"<b>x</b>"`, `""`}, "post": {`0`, `"101"`},
			"status": {`"publish"`, `"private"`}, "date": dates, "slug": {`"owl"`},
		}, ""},
		{comments, []string{"{held_comment}", "1"}, spellings{
			"content": {`" Hello "`, `{"raw":"Raw"}`}, "status": {`"approve"`, `"1"`, `0`, `"SPAM"`, `"hold"`, `"unspam"`, `"other"`, `"01"`}, "date": dates[:5], "date_gmt": dates[:5],
			"author": {`2`}, "author_name": {`"Ann & Bo"`}, "author_url": {`"https://example.org/a"`, `"example.org"`}, "parent": {`0`, `"1"`},
		}, `{"post":1,"content":"Comment N"}`},
		{"/wp-json/wp/v2/categories", []string{"201", "202", "203"}, spellings{
			"name": {`" Name  N "`, `"R & D N"`, `"It's <b>N</b>"`}, "slug": {`"Slug N"`, `""`}, "description": {`" Words "`, `""`}, "parent": {`0`, `"201"`, `203`},
		}, `{"name":"Term N"}`},
		{"/wp-json/wp/v2/users", []string{"5"}, spellings{
			"name": {`" Ann  N "`}, "roles": {`"author"`, `["subscriber"]`}, "url": {`"https://example.org"`}, "description": {`"Bio"`}, "email": {`"aN@example.org"`},
		}, ""},
		{"/wp-json/wp/v2", []string{"settings"}, spellings{"title": {`"Site N"`, `"Ann's"`}, "posts_per_page": {`"07"`, `3`}, "use_smilies": {`"0"`, `true`}}, ""},
	}
)

func with(base, more spellings) spellings {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func TestWhatIsKnownOfAfterIsWhatWordPressStores(t *testing.T) {
	site := openNewsroom(t)
	cfg, err := config.Load(gatewaytest.Start(t, site, gatewaytest.Config{Agents: "reader: {}"}).ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	setup, err := pipeline.NewSetup(cfg, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer setup.Accounts.Close()
	account := setup.Accounts.Of("blog", "administrator")
	rules, err := account.Rules(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	random, compared := rand.New(rand.NewPCG(*seed, 0)), 0
	for n := range *writes {
		method, target, body := randomWrite(random, n)
		target = site.Expand(target)
		call := &wprest.Call{Method: method, Route: strings.TrimPrefix(target, "/wp-json"), Params: wprest.ParamsOf(jsontext.Value(body))}
		session := rules.Begin(account, func(string) bool { return true }, time.Now())
		session.Adjusts = func(*ceilingmap.Requirement) bool { return false }
		var predicted prediction
		resolve, err := session.Bind(call)
		if err == nil {
			var resolved *ceilingmap.Resolved
			if err = session.WithFacts(t.Context(), func() { resolved = resolve()[0] }); err == nil {
				err = session.WithFacts(t.Context(), func() { predicted = predict(resolved.Changes()[0]) })
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		reply := site.Direct(t, "administrator", method, target+"?context=edit", body)
		if reply.Status >= 400 {
			continue
		}
		stored, isRevision := jsontext.Value(reply.Body), false
		if post, isAutosave := strings.CutSuffix(target, "/autosaves"); isAutosave {
			isRevision = rawjson.Int(rawjson.At(stored, "parent")) != 0
			stored = site.Direct(t, "administrator", "GET", post+"?context=edit", "").Body
		}
		for _, name := range comparedFields {
			// A revision's texts are the post's only once a person restores it.
			if isRevision && slices.Contains([]string{"title", "content", "excerpt", "meta"}, name) || rawjson.At(stored, name) == nil {
				continue
			}
			got := plain(name, rawjson.At(stored, name))
			if want := predicted.after[name]; want != nil {
				if compared++; !reflect.DeepEqual(plain(name, want), got) {
					t.Errorf("%s %s %s: after.%s is %s, but WordPress stores %v", method, target, body, name, want, got)
				}
			}
			fillsIn := slices.Contains([]string{"date", "date_gmt", "slug", "categories", "author_name", "author_url"}, name)
			if before := predicted.before[name]; before != nil && predicted.unchanged[name] && !fillsIn && !reflect.DeepEqual(plain(name, before), got) {
				t.Errorf("%s %s %s: %s is not in changed, but goes from %s to %v", method, target, body, name, before, got)
			}
		}
	}
	if t.Logf("%d values compared", compared); compared < 6**writes {
		t.Errorf("only %d values of %d writes were known", compared, *writes)
	}
}

var comparedFields = strings.Fields(`title content excerpt date date_gmt status password slug author comment_status ping_status featured_media categories tags
	sticky format template parent menu_order caption description alt_text post author_name author_url name roles url email posts_per_page use_smilies count`)

type prediction struct {
	before, after map[string]jsontext.Value
	unchanged     map[string]bool
}

func predict(c change.Change) prediction {
	p := prediction{map[string]jsontext.Value{}, map[string]jsontext.Value{}, map[string]bool{}}
	read := func(v change.Value) jsontext.Value {
		if v.LookUp != nil {
			v.LookUp()
		}
		return v.JSON
	}
	for _, name := range comparedFields {
		// A name that the object lacks would take a look-up of its own.
		if c.Before != nil && c.Sent[name] == nil && c.Before.Field(name).JSON == nil && name != "name" && name != "status" {
			continue
		}
		if p.after[name] = read(c.After.Field(name)); c.Before != nil {
			p.before[name], p.unchanged[name] = read(c.Before.Field(name)), string(read(c.Differs(name))) == "false"
		}
	}
	return p
}

func plain(name string, value jsontext.Value) (decoded any) {
	if raw := rawjson.At(value, "raw"); raw != nil {
		value = raw
	}
	_ = json.Unmarshal(value, &decoded)
	if ids, ok := decoded.([]any); ok && (name == "categories" || name == "tags") {
		slices.SortFunc(ids, func(a, b any) int { return int(a.(float64) - b.(float64)) })
	}
	return decoded
}

func randomWrite(random *rand.Rand, n int) (method, route, body string) {
	target := targets[n%len(targets)]
	params, route := wprest.Params{}, target.collection+"/"+target.ids[random.IntN(len(target.ids))]
	switch choice := random.IntN(12); {
	case choice < 3 && target.required != "":
		params, route = wprest.ParamsOf(jsontext.Value(target.required)), target.collection
	case choice == 3 && (target.collection == pages || target.collection == comments):
		return "DELETE", route, ""
	}
	for _, name := range slices.Sorted(maps.Keys(target.fields)) {
		if values := target.fields[name]; random.IntN(3) == 0 {
			params[name] = jsontext.Value(values[random.IntN(len(values))])
		}
	}
	number := strings.NewReplacer(" N", fmt.Sprint(" ", n), "N@", fmt.Sprint(n, "@"), ">N<", fmt.Sprint(">", n, "<"))
	return "POST", route, number.Replace(string(params.Object()))
}

// openNewsroom opens a site in Berlin. It has the pages 12 > 101 > 102 > 103, the categories 5 and 201 > 202 > 203,
// the tag 204, the editor's published post 110 and draft 111 in category 5, and the image 300.
func openNewsroom(t *testing.T) *wptest.Site {
	t.Helper()
	site := wptest.Open(t)
	site.PHP(t, `global $wpdb;
		update_option('timezone_string', 'Europe/Berlin');
		foreach ([5 => 0, 201 => 0, 202 => 201, 203 => 202, 204 => 0] as $id => $parent) {
			$wpdb->insert($wpdb->terms, ['term_id' => $id, 'name' => "term $id", 'slug' => "term-$id"]);
			$wpdb->insert($wpdb->term_taxonomy, ['term_taxonomy_id' => $id, 'term_id' => $id, 'taxonomy' => $id == 204 ? 'post_tag' : 'category', 'parent' => $parent, 'description' => '']);
		}
		delete_option('category_children');
		_get_term_hierarchy('category');
		$wpdb->update($wpdb->posts, ['post_type' => 'page', 'post_status' => 'publish'], ['ID' => 12]);
		foreach ([101 => 12, 102 => 101, 103 => 102] as $id => $parent) {
			wp_insert_post(['import_id' => $id, 'post_type' => 'page', 'post_status' => 'publish', 'post_title' => "Page $id", 'post_parent' => $parent, 'post_author' => 2]);
		}
		foreach ([110 => 'publish', 111 => 'draft'] as $id => $status) {
			wp_insert_post(['import_id' => $id, 'post_status' => $status, 'post_title' => "News $id", 'post_category' => [5], 'post_author' => 2,
				'post_content' => '<!-- wp:paragraph --><p>See <a href="https://old.example/a">this</a>.</p><!-- /wp:paragraph -->']);
		}
		wp_insert_attachment(['import_id' => 300, 'post_title' => 'Image', 'post_mime_type' => 'image/png', 'post_author' => 2], '2020/a.png');`, nil)
	return site
}

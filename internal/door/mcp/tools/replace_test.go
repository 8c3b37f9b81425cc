package tools_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAReplacementSaysWhatItLeavesAndNothingOfWhatIsHidden(t *testing.T) {
	l := openTeam(t, `$link = '<p><a href="https://a.example/old">A</a></p>';
		foreach (['author' => 1000, 'administrator' => 1010] as $user => $id) {
			store($id + 1, $user, 'publish', $link . '<p>https://a.example/old-2 https://a.example/old/page http://a.example/old</p>');
			store($id + 2, $user, 'draft', $link . '<script>go("https://a.example/old")</script>');
		}
		store(1021, 'editor', 'publish', $link);
		store(1022, 'editor', 'publish', $link, ['post_password' => 'secret']);
		store(1023, 'editor', 'publish', $link, ['post_type' => 'page']);`)
	const move = `{"old_text":"https://a.example/old","new_text":"https://a.example/old/new"`
	for agent, own := range map[string]int{"author": 1000, "narrow": 1010} {
		client := l.as(t, agent)
		dry := client.Allowed(t, "content-replace", move+"}")
		l.has(t, dry, "ids", fmt.Sprintf("[%d]", own+1), "places", "1", "cannot_change.0.id", strconv.Itoa(own+2),
			"cannot_change.2.id", "1021", "cannot_change.2.why", "You may not edit it.", "cannot_change.3.id", "1023", "cannot_change.4", "")
		for _, words := range []string{"<script>", "Set match to paths", "Part of a longer address", "its case, scheme or host differs", "The content of 1 object that"} {
			says(t, dry, words)
		}
		l.seed(t, `foreach (['draft', 'private', 'future'] as $i => $status) store(1031 + $i, 'editor', $status, 'https://a.example/old');`)
		equal(t, client.Allowed(t, "content-replace", move+"}").Said, dry.Said)
		l.has(t, client.Allowed(t, "content-replace", move+`,"dry_run":false,"ids":[1021,1031,9999]}`), "cannot_change.0.id", "1021", "nothing_to_replace_in", "[1031 9999]")
		l.Site.Exec(t, "DELETE FROM wp_posts WHERE ID > 1030")
	}

	author := l.as(t, "author")
	for range 2 {
		author.Allowed(t, "content-replace", move+`,"dry_run":false,"match":"paths","ids":[1001]}`)
		equal(t, l.stored(t, "SELECT post_content FROM wp_posts WHERE ID = 1001"),
			`<p><a href="https://a.example/old/new">A</a></p><p>https://a.example/old-2 https://a.example/old/new/page http://a.example/old</p>`)
	}
	equal(t, l.stored(t, "SELECT COUNT(*) FROM wp_posts WHERE post_type <> 'revision' AND post_content LIKE '%/new%'"), "1")
}

// WordPress serializes afresh the blocks of core's types whenever REST shows them, but not those of a book.
func TestEscapedSlashesAreFoundAndKeptWhereWordPressShowsThem(t *testing.T) {
	l := openTeam(t, `store(1001, 'administrator', 'draft', '<!-- wp:embed {"url":"https:\/\/a.example\/old"} /-->', ['post_type' => 'book']);`)
	l.as(t, "librarian").Allowed(t, "content-replace", `{"old_text":"https://a.example/old","new_text":"https://b.example/new","dry_run":false}`)
	equal(t, l.stored(t, "SELECT post_content FROM wp_posts WHERE ID = 1001"), `<!-- wp:embed {"url":"https:\/\/b.example\/new"} /-->`)
}

func TestANewTextStaysTextInEveryPlace(t *testing.T) {
	l := openTeam(t, `store(1001, 'editor', 'draft', '<!-- wp:image {"alt":"Acme"} --><img alt="Acme"><!-- /wp:image --><!-- wp:paragraph --><p>Acme</p><!-- /wp:paragraph -->', ['post_title' => 'Acme']);
		store(1002, 'editor', 'inherit', 'Acme', ['post_type' => 'attachment', 'post_excerpt' => 'By Acme']);`)
	const name = `B "&" C's \ --> 1<2`
	l.as(t, "own").Allowed(t, "content-replace", fmt.Sprintf(`{"old_text":"Acme","new_text":%q,"dry_run":false}`, name))
	equal(t, l.seed(t, `$blocks = parse_blocks(get_post(1001)->post_content);
		$tags = new WP_HTML_Tag_Processor($blocks[0]['innerHTML']);
		$tags->next_tag();
		echo count($blocks), '|', $blocks[0]['attrs']['alt'], '|', $tags->get_attribute('alt'), '|';
		echo html_entity_decode(strip_tags(implode('|', [$blocks[1]['innerHTML'], get_post(1001)->post_title, get_post(1002)->post_content, get_post(1002)->post_excerpt])));`),
		"2"+strings.Repeat("|"+name, 5)+"|By "+name)
}

func TestAReplacementPastItsLimitGoesOnAndMissesNothing(t *testing.T) {
	l := openTeam(t, `for ($id = 1001; $id <= 1230; $id++) store($id, 'editor', 'draft', $id > 1050 ? '<p>Acme</p>' : '', ['post_excerpt' => 'None', 'post_type' => 'page']);`)
	own := l.as(t, "own")
	const rename = `{"old_text":"Acme","new_text":"Apex","type":"page"`
	invalid(t, own, "content-replace", rename+`,"dry_run":false}`, "Make a dry run")
	first := own.Allowed(t, "content-replace", rename+"}")
	l.has(t, first, "complete", "false", "ids.0", "1051")
	last := first.Text("ids." + strconv.Itoa(int(rawjson.Int(rawjson.At(first.Body, "places")))-1))
	// Deletions move later objects onto the page that has been read, and take the next page away.
	l.Site.Exec(t, "DELETE FROM wp_posts WHERE ID BETWEEN 1001 AND ? OR ID BETWEEN 1110 AND 1230", last)
	left := l.stored(t, "SELECT ID FROM wp_posts WHERE post_content LIKE '%Acme%' ORDER BY ID")
	l.has(t, own.Allowed(t, "content-replace", fmt.Sprintf(`%s,"from":%q}`, rename, first.Text("next_from"))), "complete", "true", "ids", "["+left+"]")
	says(t, first, "with next_from as from")
	if left == "" {
		t.Error("the second run had nothing to find")
	}
}

func TestAReplacementGetsPastLargePagesAFailingPostAndAHiddenStatus(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "untidy", `add_action('init', fn() => register_post_status('archived', ['protected' => true, 'exclude_from_search' => true]));
		add_filter('get_the_excerpt', fn($text, $post) => $post->ID === 1002 ? throw new Error('broken') : $text, 10, 2);`)
	l := lab{&gatewaytest.Gateway{Site: site}}
	l.seed(t, `foreach (['draft', 'draft', 'archived', 'draft'] as $i => $status) store(1001 + $i, 'editor', $status, 'Acme ' . str_repeat('x', 700000), ['post_excerpt' => 'None']);`)
	l.Gateway = gatewaytest.Start(t, site, gatewaytest.Config{Agents: team, Top: "limits: {reply: 2MiB, site_refresh: 1h}"})
	dry := l.as(t, "own").Allowed(t, "content-replace", `{"old_text":"Acme","new_text":"Apex","type":"post"}`)
	l.has(t, dry, "ids", "[1001 1003 1004]", "complete", "false", "not_searched.1", "The post 1002, which the site fails to show.")
}

func TestAHeldReplacementStillFitsAfterSomeoneElsesEdit(t *testing.T) {
	l := openTeam(t, `store(1001, 'editor', 'publish', '<p>The first paragraph.</p><p>See <a href="/old">this</a>.</p>');`)
	held := l.as(t, "careful").Allowed(t, "content-replace", `{"old_text":"/old","new_text":"/new","dry_run":false}`)
	l.has(t, held, "counts.held", "1")
	l.Site.Direct(t, "editor", "POST", "/wp-json/wp/v2/posts/1001", `{"content":"<p>A better paragraph.</p><p>See <a href=\"/old\">this</a>.</p>"}`)
	_, err := l.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("approval.id"))
	testkit.Must(t, err)
	equal(t, l.stored(t, "SELECT post_content FROM wp_posts WHERE ID = 1001"), `<p>A better paragraph.</p><p>See <a href="/new">this</a>.</p>`)

	// A dry run foresees the verdict on each object.
	says(t, l.as(t, "proposer").Allowed(t, "content-replace", `{"old_text":"/new","new_text":"/old"}`), "Propose the change with post-update")
	bound := l.as(t, "bound").Allowed(t, "content-replace", `{"old_text":"/new","new_text":"/old"}`)
	l.has(t, bound, "ids", "[]", "cannot_change.0.id", "1001")
	says(t, bound, "Only drafts.")
}

func TestAWordIsLeftWhereItIsAShortcodesNameOrSetting(t *testing.T) {
	const codes = `[video src="/a.mp4"][/video] [list kind=video video="1" title="A %s"] [a %[1]s here] The %[1]s.`
	l := openTeam(t, `store(1001, 'editor', 'draft', '`+fmt.Sprintf(codes, "video")+`');`)
	done := l.as(t, "own").Allowed(t, "content-replace", `{"old_text":"video","new_text":"film","dry_run":false,"ids":[1001]}`)
	equal(t, l.content(t, "1001"), fmt.Sprintf(codes, "film"))
	l.has(t, done, "left.0.count", "4")
}

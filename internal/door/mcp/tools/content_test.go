package tools_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestTermsMediaAndComments(t *testing.T) {
	l := open(t, "")
	drafter, editor := l.as(t, "drafter"), l.as(t, "editor")

	tag := drafter.Allowed(t, "term-create", `{"taxonomy":"post_tag","name":"Fish"}`).Text("id")
	says(t, drafter.Call(t, "term-create", `{"taxonomy":"tags","name":"Fish"}`), "Its id is "+tag)
	says(t, drafter.Refused(t, enforce.CapabilityNotPermitted, "term-create", `{"name":"Fish"}`), "manage_categories")
	l.has(t, editor.Allowed(t, "term-create", `{"name":"Fish","parent":1}`), "taxonomy", "category", "parent", "1")
	l.has(t, drafter.Allowed(t, "term-list", `{"taxonomy":"post_tag","search":"fish"}`), "items.0.id", tag, "total", "1")

	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	arguments := fmt.Sprintf(`{"filename":"carré.png","data":"data:image/png;base64,%s","alt_text":"A square","post":{others_draft_post}}`, base64.StdEncoding.EncodeToString(picture.Bytes()))
	drafter.Refused(t, enforce.CapabilityNotPermitted, "media-upload", arguments)
	uploaded := editor.Allowed(t, "media-upload", arguments)
	l.has(t, uploaded, "mime_type", "image/png", "alt_text", "A square", "post", "{others_draft_post}")
	equal(t, string(l.Site.PHP(t, "readfile(get_attached_file("+uploaded.Text("id")+"));", nil)), picture.String())
	editor.Allowed(t, "post-update", `{"type":"attachment","alt_text":"Black","id":`+uploaded.Text("id")+`}`)
	l.has(t, editor.Allowed(t, "media-list", `{"media_type":"image"}`), "items.0.id", uploaded.Text("id"), "items.0.alt_text", "Black", "total", "1")
	l.has(t, l.as(t, "subscriber").Allowed(t, "media-list", `{}`), "items", "[]", "total", "0")
	notes := editor.Allowed(t, "media-upload", `{"filename":"notes.txt","data":"U29tZSBub3Rlcy4K"}`)
	equal(t, string(l.Site.PHP(t, "readfile(get_attached_file("+notes.Text("id")+"));", nil)), "Some notes.\n")

	l.has(t, editor.Allowed(t, "comment-list", `{"status":"hold"}`), "items.0.id", "{held_comment}", "total", "1",
		"items.0.content", l.stored(t, "SELECT comment_content FROM wp_comments WHERE comment_ID = {held_comment}"))
	l.as(t, "reader").Refused(t, enforce.CapabilityNotPermitted, "comment-list", `{"status":"hold"}`)
	for _, c := range [][2]string{{"approve", "1"}, {"hold", "0"}, {"spam", "spam"}, {"trash", "trash"}} {
		l.accept(t, editor.Refused(t, enforce.ApprovalRequired, "comment-set_status", `{"id":{held_comment},"status":"`+c[0]+`"}`))
		equal(t, l.stored(t, "SELECT comment_approved FROM wp_comments WHERE comment_ID = {held_comment}"), c[1])
	}
	again := editor.Allowed(t, "comment-set_status", `{"id":{held_comment},"status":"approve"}`)
	says(t, again, "Nothing was sent this time")
	equal(t, l.stored(t, "SELECT comment_approved FROM wp_comments WHERE comment_ID = {held_comment}"), "trash")
}

// addPosts is PHP that stores posts by the administrator, with ids from 1001, in one statement.
func addPosts(count int, status string) string {
	return fmt.Sprintf(`global $wpdb; $wpdb->query("INSERT INTO wp_posts (ID, post_author, post_date, post_date_gmt, post_modified, post_modified_gmt,
		post_title, post_content, post_excerpt, to_ping, pinged, post_content_filtered, post_status)
		SELECT 1000 + seq, " . get_user_by('login', 'administrator')->ID . ", NOW(), NOW(), NOW(), NOW(), 'Short', '', '', '', '', '', '%s' FROM seq_1_to_%d");`, status, count)
}

func TestGapsAreFoundAndWhatCannotBeCheckedIsSaid(t *testing.T) {
	l := open(t, addPosts(120, "pending")+`
		$wpdb->query("UPDATE wp_posts SET post_title = 'A title that is long enough', post_excerpt = 'Written', post_content = 'Text', post_modified_gmt = UTC_TIMESTAMP() WHERE post_status = 'publish'");
		foreach ($wpdb->get_col("SELECT ID FROM wp_posts WHERE post_status = 'publish' AND ID <> {own_publish_post}") as $id) add_post_meta($id, '_thumbnail_id', 999);
		$wpdb->query("UPDATE wp_posts SET post_title = 'Éé & é', post_excerpt = '', post_modified_gmt = UTC_TIMESTAMP() - INTERVAL 400 DAY WHERE ID = {own_publish_post}");`)
	editor := l.as(t, "editor")
	l.has(t, editor.Allowed(t, "content-gaps", `{}`), "items.0.id", "{own_publish_post}", "items.0.gaps", "[no_image no_excerpt short_title stale]",
		"items.1", "", "complete", "true", "not_checked", "")
	l.has(t, editor.Allowed(t, "content-gaps", `{"gaps":["stale","short_title"],"stale_days":401,"min_title_length":6}`), "items", "[]")
	l.has(t, l.as(t, "person").Allowed(t, "content-gaps", `{"type":"book"}`), "items", "[]", "scanned", "2", "not_checked", "")
	for _, agent := range []string{"reader", "drafter"} {
		result := l.as(t, agent).Allowed(t, "content-gaps", `{}`)
		l.has(t, result, "items.0.gaps", "[no_image short_title stale]")
		says(t, result, "no_excerpt was not checked on "+result.Text("scanned"))
	}
	l.has(t, editor.Allowed(t, "content-gaps", `{"status":"pending","gaps":["short_title"]}`), "scanned", "100", "complete", "false", "next_page", "2")
	l.has(t, editor.Allowed(t, "content-gaps", `{"status":"pending","page":2}`), "items.0.id", "1101", "items.0.gaps.1", "no_excerpt", "scanned", "20", "complete", "true")
}

const schedule = `global $wpdb;
	foreach ([{own_draft_post} => '2099-01-01', {others_draft_post} => '2098-01-01', {own_private_post} => '2001-01-01'] as $id => $day) {
		$wpdb->update('wp_posts', ['post_status' => 'future', 'post_date' => $day, 'post_date_gmt' => $day], ['ID' => $id]);
	}`

func TestScheduledPostsComeSoonestFirst(t *testing.T) {
	l := open(t, schedule)
	l.has(t, l.as(t, "person").Allowed(t, "content-scheduled", `{}`), "total", "3",
		"items.0.id", "{own_private_post}", "items.0.overdue", "true", "items.1.id", "{others_draft_post}", "items.1.overdue", "")
	l.has(t, l.as(t, "drafter").Allowed(t, "content-scheduled", `{}`), "total", "2", "items.1.id", "{own_draft_post}")
}

func TestABriefingHoldsOnlyWhatTheCeilingSeesAndNamesTheRest(t *testing.T) {
	l := open(t, schedule+`shop_install([], [current_time('Y-m-d') => [5, 7.5]]);`, "shop", "upkeep")
	published := l.stored(t, "SELECT COUNT(*) FROM wp_posts WHERE post_type = 'post' AND post_status = 'publish'")
	const (
		books, pages, posts = "unpublished.book scheduled.book ", "unpublished.page scheduled.page ", "unpublished.post scheduled.post held_comments "
		shop, upkeep        = "shop.today shop.this_month shop.orders ", "backups core_updates"
	)
	for agent, want := range map[string]struct {
		leftOut string
		has     []string
	}{
		"visitor": {books + pages + posts + shop + upkeep, nil},
		"asker":   {books + pages + posts + shop + upkeep, []string{"unpublished", "", "held_comments", ""}},
		"drafter": {books + pages + shop + upkeep, []string{"unpublished.post.count", "0", "scheduled.post.count", "2", "held_comments.count", "0"}},
		"analyst": {books + pages + posts + upkeep, []string{"shop.today.total_sales", "12.50", "shop.this_month.total_orders", "2", "shop.orders.completed", "2"}},
		"person": {"", []string{"unpublished.post.private", "1", "scheduled.post.count", "3", "scheduled.post.next.0.overdue", "true",
			"held_comments.count", "1", "held_comments.newest.0.id", "{held_comment}",
			"backups.ability", "c/site-backup-status", "backups.output.last", "2030-01-01", "core_updates.output.available", "99.0"}},
	} {
		t.Run(agent, func(t *testing.T) {
			briefing := l.as(t, agent).Allowed(t, "site-briefing", `{}`)
			l.has(t, briefing, append(want.has, "published.post.count", published, "site.home", l.Site.URL)...)
			if got := slices.Sorted(slices.Values(briefing.Column("left_out", "part"))); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want.leftOut))) {
				t.Errorf("left out: %v, want %s", briefing.Get("left_out"), want.leftOut)
			}
		})
	}
	says(t, l.as(t, "reader").Allowed(t, "site-briefing", `{}`), "It takes view_woocommerce_reports.")

	// Records are written in order, so all of the briefings' come before this one.
	l.Records(t, l.Agent(t, "reader").Allowed(t, "GET", "/wp-json/wp/v2/posts", ""))
	for entry, err := range audit.List(t.Context(), l.State.AuditDir, audit.Filter{}) {
		if err != nil || entry.Decision != "allow" {
			t.Errorf("a briefing left the record %+v, %v", entry.Record, err)
		}
	}
}

func TestABriefingOutlivesAPluginThatFails(t *testing.T) {
	l := open(t, "shop_install([]);", "shop", "upkeep")
	l.Site.Plugin(t, "faults", `add_filter('rest_pre_dispatch', function ($result, $server, $request) {
		if (str_ends_with($request->get_route(), '/reports/sales')) return new WP_Error('down', 'Reports are down.', ['status' => 500]);
		if (str_ends_with($request->get_route(), 'backup-status/run')) { header('Content-Type: text/html'); exit('<p>Oops'); }
		return $result;
	}, 10, 3);`)
	briefing := l.as(t, "person").Allowed(t, "site-briefing", `{}`)
	equal(t, strings.Join(briefing.Column("left_out", "part"), " "), "shop.today shop.this_month backups")
	l.has(t, briefing, "left_out.0.why", "The site answered 500: Reports are down.", "backups", "", "core_updates.output.available", "99.0")
}

func TestABriefingSaysWhenItStoppedCounting(t *testing.T) {
	l := open(t, addPosts(501, "pending"))
	l.Reconfigure(t, gatewaytest.Config{Agents: "own: {user: administrator, grant: [edit_posts]}"})
	briefing := l.as(t, "own").Allowed(t, "site-briefing", `{}`)
	l.has(t, briefing, "unpublished.post.count", "", "unpublished.post.at_least", "500")
	says(t, briefing, "no WooCommerce")
}

package twin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestACallIsJudgedByItsEffect(t *testing.T) {
	b := openBench(t, gatewaytest.Config{Agents: "attended: {user: administrator, grant: [edit_posts, edit_theme_options, upload_files]}"})

	t.Run("a past date does not publish a scheduled post", func(t *testing.T) {
		c := b.holding(t, "edit_posts", "edit_published_posts")
		for _, date := range []string{`"date":"2001-01-01T00:00:00"`, `"date_gmt":"2001-01-01T00:00:00"`, `"date":null`, `"date":"2001-01-01 00:00:00+02"`} {
			c.lacks(t, "publish_posts", "POST /wp/v2/posts/{own_future_post} {"+date+"}")
		}
		c.allowed(t, `POST /wp/v2/posts/{own_future_post} {"date":"2091-01-01T00:00:00"}`)
		b.stores(t, "future", "SELECT post_status FROM wp_posts WHERE ID = {own_future_post}")
	})

	t.Run("an autosave of one's own draft is an update", func(t *testing.T) {
		c := b.holding(t, "edit_posts")
		c.lacks(t, "publish_posts", `POST /wp/v2/posts/{own_draft_post}/autosaves {"status":"publish"}`)
		c.lacks(t, "edit_others_posts", `POST /wp/v2/posts/{own_draft_post}/autosaves {"author":{others_user}}`)
		c.allowed(t, `POST /wp/v2/posts/{own_draft_post}/autosaves {"title":"Autosaved"}`)
		b.stores(t, "draft Autosaved", "SELECT CONCAT(post_status, ' ', post_title) FROM wp_posts WHERE ID = {own_draft_post}")
	})

	t.Run("a pending post gets a slug only from a publisher", func(t *testing.T) {
		const slug = "SELECT post_name FROM wp_posts WHERE ID = {own_pending_post}"
		b.holding(t, "edit_posts").allowed(t, `POST /wp/v2/posts/{own_pending_post} {"slug":"taken"}`)
		b.stores(t, "", slug)
		b.holding(t, "edit_posts", "publish_posts").allowed(t, `POST /wp/v2/posts/{own_pending_post} {"slug":"taken"}`)
		b.stores(t, "taken", slug)
	})

	t.Run("a comment is not approved because an administrator's credential wrote it", func(t *testing.T) {
		for i, row := range []struct {
			holds, post, fields, approved string
		}{
			{"read", "{others_publish_post}", ``, "0"},
			{"read", "{others_publish_post}", `,"author":{own_user}`, "0"},
			{"read", "{others_publish_post}", `,"author_name":"<b></b>"`, "0"},
			{"read", "{own_publish_post}", ``, "1"},
			{"moderate_comments", "{others_publish_post}", ``, "1"},
		} {
			// Flood control refuses a comment that follows the last too closely.
			b.Exec(t, "UPDATE wp_comments SET comment_date = '2020-01-01', comment_date_gmt = '2020-01-01'")
			reply := b.holding(t, row.holds).allowed(t, fmt.Sprintf(`POST /wp/v2/comments {"content":"Number %d","post":%s%s}`, i, row.post, row.fields))
			b.stores(t, row.approved, fmt.Sprintf("SELECT comment_approved FROM wp_comments WHERE comment_content = 'Number %d'", i))
			if shows(reply, "author_ip") != (row.holds == "moderate_comments") {
				t.Errorf("%+v: %v", row, reply)
			}
		}
	})

	t.Run("tags and the comments of one's own post need only what WordPress asks", func(t *testing.T) {
		c := b.holding(t, "edit_posts", "edit_published_posts")
		c.allowed(t, `POST /wp/v2/tags {"name":"Made"}`)
		c.lacks(t, "manage_categories", `POST /wp/v2/categories {"name":"Made"}`)
		c.allowed(t, `POST /wp/v2/comments/{held_on_own_publish_comment} {"status":"approved"}`)
		b.stores(t, "1", "SELECT comment_approved FROM wp_comments WHERE comment_ID = {held_on_own_publish_comment}")
		c.lacks(t, "moderate_comments", `POST /wp/v2/comments/{held_on_others_publish_comment} {"status":"approved"}`)
	})

	t.Run("media is attached only to a post that the agent may edit", func(t *testing.T) {
		c := b.holding(t, "edit_posts", "upload_files")
		c.lacks(t, "edit_others_posts", `POST /wp/v2/media/{own_loose_media} {"post":{others_publish_post}}`)
		c.lacks(t, "edit_others_posts", `POST /wp/v2/media?post={others_draft_post} @new.txt`)
		c.allowed(t, `POST /wp/v2/media/{own_loose_media} {"post":{own_draft_post}}`)
		b.stores(t, "{own_draft_post}", "SELECT post_parent FROM wp_posts WHERE ID = {own_loose_media}")
	})

	t.Run("a GET that writes or fetches is a dangerous write", func(t *testing.T) {
		attended := client{b, b.gateway.Agent(t, "attended")}
		for _, line := range []string{
			"GET /wp-block-editor/v1/navigation-fallback",
			"GET /wp-block-editor/v1/url-details?url={home}/canned",
			"GET /oembed/1.0/proxy?url={home}/canned",
			`POST /wp/v2/media {"url":"{home}/canned"}`,
		} {
			attended.refused(t, enforce.ApprovalRequired, line)
		}
		drafter := b.holding(t, "edit_posts")
		attended.refused(t, enforce.Unmapped, "GET /wp/v2/block-renderer/core/navigation?context=edit")
		attended.refused(t, enforce.Unmapped, "GET /wp/v2/block-renderer/core/rss?context=edit&attributes[feedURL]={home}/canned")
		reply := drafter.allowed(t, "GET /wp-block-editor/v1/url-details?url={home}/canned")
		if records := b.gateway.Records(t, reply); reply.Text("title") != "Canned" || records[0].Phase != audit.Running {
			t.Errorf("got %v and records %+v, want the page, recorded as a write", reply, records)
		}
	})

	t.Run("a plugin's meta without a rule is unmapped unless it is sent back as it was read", func(t *testing.T) {
		c := b.holding(t, everything...)
		if reply := c.refused(t, enforce.Unmapped, `POST /wp/v2/posts/{own_draft_post} {"meta":{"_price":"0"}}`); !shows(reply, "requires") {
			t.Errorf("%v does not show the rule to add", reply)
		}
		c.refused(t, enforce.Unmapped, `POST /wp/v2/posts/{own_draft_post} {"meta":{"_price":null}}`)
		c.refused(t, enforce.Unmapped, `POST /wp/v2/posts/{own_draft_post} {"meta":{"colour":"red"}}`)
		// A draft's value is not shown, so allowing it would confirm a guess.
		c.refused(t, enforce.Unmapped, `POST /wp/v2/posts/{own_draft_post} {"meta":{"_price":"10"}}`)
		c.allowed(t, `POST /wp/v2/posts/{own_publish_post} {"title":"Sent back","meta":{"_price":"","colour":""}}`)
		b.stores(t, "Sent back", "SELECT post_title FROM wp_posts WHERE ID = {own_publish_post}")
	})

	t.Run("protected meta with a rule needs its capability", func(t *testing.T) {
		ruled := &bench{b.seeded, startGateway(t, b.seeded, gatewaytest.Config{Site: "meta: {_pri*: {requires: [manage_options]}}"})}
		const reprice = `POST /wp/v2/posts/{own_draft_post} {"meta":{"_price":"0"}}`
		ruled.holding(t, "edit_posts").lacks(t, "manage_options", reprice)
		ruled.holding(t, "edit_posts", "manage_options").allowed(t, reprice)
		b.stores(t, "0", "SELECT meta_value FROM wp_postmeta WHERE meta_key = '_price'")
	})
}

func TestABatchIsJudgedAndRecordedItemByItem(t *testing.T) {
	b := openBench(t, gatewaytest.Config{})
	const (
		retitle = `{"path":"/wp/v2/posts/{own_draft_post}","body":{"title":"Batched"}}`
		publish = `{"path":"/wp/v2/posts/{own_draft_post}","body":{"status":"publish"}}`
		tag     = `{"path":"/wp/v2/tags","body":{"name":"Batched"}}`
	)
	recorded := func(reply gatewaytest.Reply) (lines []string) {
		for _, r := range b.gateway.Records(t, reply) {
			lines = append(lines, fmt.Sprintf("%d %s %s %s", r.Item, r.Door, r.Decision, r.Phase))
		}
		return lines
	}

	reply := b.holding(t, "edit_posts").lacks(t, "publish_posts", `POST /batch/v1 {"requests":[`+retitle+","+publish+","+tag+"]}")
	if reply.Text("data.batch_item") != "2" || !shows(reply, "Item 2 of the batch") {
		t.Errorf("%v does not name the second item", reply)
	}
	want := []string{"1 batch deny ", "2 batch deny ", "3 batch deny "}
	testkit.Eventually(t, fmt.Sprint(want), func() bool { return slices.Equal(recorded(reply), want) })

	// Once the first item has run, the second edits a published post.
	publisher := b.holding(t, "edit_posts", "publish_posts")
	publisher.lacks(t, "edit_published_posts", `POST /batch/v1 {"requests":[`+publish+","+retitle+"]}")

	reply = publisher.allowed(t, `POST /batch/v1 {"requests":[`+retitle+","+publish+"]}")
	b.stores(t, "publish Batched", "SELECT CONCAT(post_status, ' ', post_title) FROM wp_posts WHERE ID = {own_draft_post}")
	want = []string{"1 batch allow running", "2 batch allow running", "1 batch allow success", "2 batch allow success"}
	testkit.Eventually(t, fmt.Sprint(want), func() bool { return slices.Equal(recorded(reply), want) })
}

func TestAPostWhoseTypeHidesItsAuthorIsOnesOwnOnlyOnProof(t *testing.T) {
	b := openBench(t, gatewaytest.Config{})
	drafting := b.holding(t, drafter...)
	own := "/wp/v2/notices/" + drafting.allowed(t, `POST /wp/v2/notices {"title":"Mine"}`).Text("id")
	drafting.allowed(t, "POST "+own+` {"title":"Still mine"}`)
	drafting.allowed(t, "GET "+own)
	others := "/wp/v2/notices/" + strings.TrimSpace(string(b.PHP(t,
		b.fill(`echo wp_insert_post(['post_type' => 'notice', 'post_title' => 'Theirs', 'post_author' => {others_user}]);`), nil)))
	drafting.lacks(t, "edit_others_posts", "POST "+others+` {"title":"Taken"}`)

	b.Plugin(t, "alike", `add_filter('render_block_core/avatar', fn(): string => '<div>Somebody</div>');`)
	drafting.lacks(t, "edit_others_posts", "POST "+others+` {"title":"Taken"}`)
}

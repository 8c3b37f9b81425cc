package tools_test

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"image"
	"image/png"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest"
)

const (
	editorial = "edit_posts, edit_others_posts, edit_private_posts, read_private_posts, edit_pages, edit_others_pages, upload_files, manage_categories, moderate_comments"
	public    = "edit_published_posts, edit_published_pages, publish_posts"
	team      = `own: {user: editor, role: editor, tools: {allow_write_tools: true}}
careful: {user: editor, role: editor, grant_with_approval: [` + public + `], tools: {allow_write_tools: true}}
borrowed: {user: administrator, grant: [` + editorial + ", " + public + `], tools: {allow_write_tools: true}}
author: {user: author, role: author, tools: {allow_write_tools: true}}
narrow: {user: administrator, grant: [edit_posts, edit_published_posts, upload_files], tools: {allow_write_tools: true}}
proposer: {user: administrator, grant: [edit_posts, edit_published_posts], grant_with_approval: [edit_others_posts], tools: {allow_write_tools: true}}
bound:
  user: editor
  role: editor
  tools: {allow_write_tools: true}
  policies: [{when: "after.status == 'publish'", then: deny, because: Only drafts.}]
librarian: {user: administrator, grant: [edit_books], tools: {allow_write_tools: true}}
reader: {user: administrator}`
)

// openTeam starts a gateway for a content team's agents, after the site has run the PHP, which may use testdata/jobs.php.
func openTeam(t *testing.T, php string) lab {
	t.Helper()
	l := lab{&gatewaytest.Gateway{Site: wptest.Open(t)}}
	l.seed(t, php)
	return lab{gatewaytest.Start(t, l.Site, gatewaytest.Config{Agents: team})}
}

func (l lab) seed(t *testing.T, php string) string {
	t.Helper()
	helpers, err := os.ReadFile("testdata/jobs.php")
	testkit.Must(t, err)
	return string(l.Site.PHP(t, string(helpers)+l.Site.Expand(php), nil))
}

// worker does a job as a model would, and fails the test past the job's count of tool calls.
type worker struct {
	lab
	client *mcptest.Client
	left   int
	// held counts the approvals that a person has had to accept.
	held int
}

// inTurn has an own user, one that needs approval for what is public, and a borrowed one each do a job.
func (l lab) inTurn(t *testing.T, calls int, job func(t *testing.T, w *worker)) {
	t.Helper()
	for _, agent := range []string{"own", "careful", "borrowed"} {
		t.Run(agent, func(t *testing.T) { job(t, &worker{lab: l, client: l.as(t, agent), left: calls}) })
	}
}

var fullJobs = flag.Bool("jobs.full", false, "have every agent do the long jobs at their full size")

// size is a job's full size for one of the agents, and a smaller one for the others, which keeps the tests quick.
func size(t *testing.T, agent string, full, small int) int {
	if *fullJobs || strings.HasSuffix(t.Name(), "/"+agent) {
		return full
	}
	return small
}

func needsApproval(t *testing.T) bool { return strings.HasSuffix(t.Name(), "/careful") }

var approvalID = regexp.MustCompile(`apr_\w+`)

// call has a person accept what is held.
func (w *worker) call(t *testing.T, tool, arguments string) mcptest.Result {
	t.Helper()
	if w.left--; w.left < 0 {
		t.Fatalf("%s is a call too many", tool)
	}
	result := w.client.Call(t, tool, arguments)
	ids := slices.Compact(approvalID.FindAllString(result.Said, -1))
	if result.IsError && ids == nil {
		t.Fatalf("%s %.300s: %v", tool, arguments, result)
	}
	for _, id := range ids {
		w.held++
		if a, err := w.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Accepted {
			t.Fatalf("accepting %q: %+v, %v", id, a, err)
		}
	}
	return result
}

func (w *worker) asked(t *testing.T, approvals bool) {
	t.Helper()
	if w.held > 1 || approvals != (w.held == 1) {
		t.Errorf("a person was asked %d times", w.held)
	}
}

// listed writes an entry for each item of a list, and joins them.
func listed(result mcptest.Result, entry func(i int, item jsontext.Value) string) string {
	var entries []string
	for i, item := range slices.Collect(rawjson.Elements(rawjson.At(result.Body, "items"))) {
		if written := entry(i, item); written != "" {
			entries = append(entries, written)
		}
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func TestFortyLinksMoveInFiveCalls(t *testing.T) {
	const from, to = "https://old.example/a--b?x=1&y=2", "https://new.example/c--d?z=3&w=4"
	l := openTeam(t, "")
	const texts = "SELECT ID, post_status, post_title, post_content, post_excerpt, meta_value FROM wp_posts " +
		"LEFT JOIN wp_postmeta ON post_id = ID AND meta_key = 'footnotes' WHERE ID BETWEEN 1001 AND 1200 ORDER BY ID"
	l.inTurn(t, 5, func(t *testing.T, w *worker) {
		posts := size(t, "borrowed", 30, 9)
		l.seed(t, fmt.Sprintf("linking_posts('%s', %d);", to, posts))
		want := l.Site.Rows(t, texts)
		l.seed(t, fmt.Sprintf("linking_posts('%s', %d);", from, posts))
		arguments := fmt.Sprintf(`{"old_text":%q,"new_text":%q`, from, to)
		before := l.Site.Fingerprint(t)
		dry := w.call(t, "content-replace", arguments+"}")
		equal(t, l.Site.Fingerprint(t), before)
		l.has(t, dry, "places", map[int]string{30: "48", 9: "15"}[posts], "complete", "true", fmt.Sprintf("objects.%d.type", posts-1), "wp_block", "cannot_change", "", "left", "",
			"objects.0.needs_approval", map[bool]string{true: "true"}[needsApproval(t)])
		if len(dry.Said) > 8000 {
			t.Errorf("the dry run takes %d bytes", len(dry.Said))
		}
		w.call(t, "content-replace", fmt.Sprintf(`%s,"dry_run":false,"ids":%s}`, arguments, rawjson.At(dry.Body, "ids")))
		w.asked(t, needsApproval(t))
		for i, row := range l.Site.Rows(t, texts) {
			if !slices.Equal(row, want[i]) {
				t.Errorf("got  %q\nwant %q", row, want[i])
			}
		}
		l.has(t, w.call(t, "content-replace", arguments+"}"), "places", "0", "complete", "true")
	})
}

func TestAPostIsDraftedWithAnImageAndNewTagsInThreeCalls(t *testing.T) {
	l := openTeam(t, `wp_insert_term('News', 'category');`)
	var picture bytes.Buffer
	testkit.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	const content = `<!-- wp:paragraph --><p><mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e" class="has-inline-color">Red</mark></p><!-- /wp:paragraph -->`
	l.inTurn(t, 3, func(t *testing.T, w *worker) {
		name := path.Base(t.Name())
		file := w.call(t, "media-upload", fmt.Sprintf(`{"filename":"a.png","data":%q,"alt_text":"A square"}`, base64.StdEncoding.EncodeToString(picture.Bytes())))
		id := w.call(t, "post-create", fmt.Sprintf(`{"title":"A","content":%q,"featured_media":%s,"categories":["News"],"tags":["%s 1","%[3]s 2"]}`, content, file.Text("id"), name)).Text("id")
		w.asked(t, false)
		equal(t, l.stored(t, "SELECT post_status, post_content, alt.meta_value FROM wp_posts JOIN wp_postmeta image ON image.post_id = ID AND image.meta_key = '_thumbnail_id' "+
			"JOIN wp_postmeta alt ON alt.post_id = image.meta_value AND alt.meta_key = '_wp_attachment_image_alt' WHERE ID = "+id), "draft "+content+" A square")
		equal(t, l.stored(t, termsOf+id+" ORDER BY 1, 2"), fmt.Sprintf("category News post_tag %s 1 post_tag %[1]s 2", name))
	})

	own := l.as(t, "own")
	const first = `{"updates":[{"id":{others_draft_post},"title":"B","terms":{"category":["news"]},"edits":[{"old_text":"body","new_text":"Text"}]},`
	invalid(t, own, "post-update_many", first+`{"id":{own_draft_post},"terms":{"post_tag":["None"]}}]}`, `No post_tag is named "None"`)
	l.has(t, own.Allowed(t, "post-update_many", first+`{"id":{own_draft_post},"edits":[{"old_text":"absent","new_text":""}]}]}`), "counts.done", "1", "objects.1.outcome", "refused")
	equal(t, l.stored(t, termsOf+"{others_draft_post}"), "category News")
	equal(t, l.stored(t, "SELECT post_title, post_content FROM wp_posts WHERE ID = {others_draft_post}"), "B Text of others_draft_post")
}

const termsOf = "SELECT taxonomy, name FROM wp_term_relationships JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id) WHERE object_id = "

func TestTenImagesGetAltTextInThreeCalls(t *testing.T) {
	l := openTeam(t, "")
	l.inTurn(t, 3, func(t *testing.T, w *worker) {
		images := size(t, "borrowed", 10, 3)
		l.seed(t, `library({own_publish_post});`)
		found := w.call(t, "media-list", `{"without_alt_text":true}`)
		l.has(t, found, "complete", "true", "scanned", "240", "items.11.id", "1020", "items.12", "", "not_yours", "", "items.0.title", "Image 1240",
			"items.0.caption", "Caption 1240", "items.0.source_url", l.Site.URL+"/wp-content/uploads/image-1240.png", "items.0.post_title", "own_publish_post")
		done := w.call(t, "post-update_many", `{"type":"attachment","updates":`+listed(found, func(i int, item jsontext.Value) string {
			if i >= images {
				return ""
			}
			return fmt.Sprintf(`{"id":%s,"alt_text":"Shows %[1]s"}`, rawjson.At(item, "id"))
		})+"}")
		says(t, done, "Shows 1240")
		w.asked(t, false)
		equal(t, l.stored(t, "SELECT COUNT(*), MIN(post_id) FROM wp_postmeta WHERE meta_key = '_wp_attachment_image_alt' AND meta_value = CONCAT('Shows ', post_id)"),
			fmt.Sprint(images, 1260-20*images))
	})
	l.has(t, l.as(t, "narrow").Allowed(t, "media-list", `{"without_alt_text":true}`), "items.0.id", "1040", "items.1", "",
		"not_yours", "Left out, because you may not change them: 1 image without alt text.")
	l.has(t, l.as(t, "reader").Allowed(t, "media-list", `{"without_alt_text":true}`), "items.1.id", "1020", "not_yours", "You may change none of these images.")
}

func TestThirtyCommentsAreModeratedInFourCalls(t *testing.T) {
	l := openTeam(t, "")
	l.inTurn(t, 4, func(t *testing.T, w *worker) {
		comments := size(t, "own", 30, 6)
		l.seed(t, fmt.Sprintf("queue({own_publish_post}, %d);", comments))
		queue := w.call(t, "comment-list", `{"status":"hold"}`)
		l.has(t, queue, "total", strconv.Itoa(comments), "next_page", "")
		w.call(t, "comment-set_status", `{"comments":`+listed(queue, func(_ int, item jsontext.Value) string {
			isSpam := strings.Contains(string(rawjson.At(item, "links")), "pills.example")
			return fmt.Sprintf(`{"id":%s,"status":%q}`, rawjson.At(item, "id"), map[bool]string{true: "spam", false: "approve"}[isSpam])
		})+"}")
		l.has(t, w.call(t, "comment-reply", `{"id":101,"content":"Thank you."}`), "status", "approved", "note", "")
		w.asked(t, true)
		equal(t, l.stored(t, "SELECT comment_approved, comment_ID % 3 = 0, COUNT(*) FROM wp_comments WHERE comment_parent = 0 GROUP BY 1, 2 ORDER BY 1"),
			fmt.Sprintf("1 0 %d spam 1 %d", comments/3*2, comments/3))
		user := l.Site.Users[map[bool]string{true: "administrator", false: "editor"}[strings.HasSuffix(t.Name(), "borrowed")]].ID
		equal(t, l.stored(t, "SELECT comment_post_ID, user_id, comment_approved, comment_content FROM wp_comments WHERE comment_parent = 101"),
			l.Site.Expand(fmt.Sprintf("{own_publish_post} %d 1 Thank you.", user)))
	})

	own := l.as(t, "own")
	says(t, own.Refused(t, enforce.InvalidInput, "comment-reply", `{"id":102,"content":"No."}`), "has the status spam")
	l.Site.Exec(t, "UPDATE wp_comments SET comment_approved = '0' WHERE comment_ID = 104")
	says(t, l.as(t, "narrow").Refused(t, enforce.InvalidInput, "comment-reply", `{"id":104,"content":"Early."}`), "not approved yet")
	l.accept(t, own.Refused(t, enforce.ApprovalRequired, "comment-reply", `{"id":104,"content":"Early."}`))
	equal(t, l.stored(t, "SELECT comment_approved FROM wp_comments WHERE 104 IN (comment_ID, comment_parent) ORDER BY comment_ID"), "0 1")
}

const scheduled = "SELECT post_status, post_date, post_date_gmt FROM wp_posts WHERE ID > 1000 AND post_type = 'post' ORDER BY ID"

func TestFiveDraftsAreScheduledAcrossAChangeOfClocksInThreeCalls(t *testing.T) {
	l := openTeam(t, `update_option('timezone_string', 'Europe/Berlin');`)
	l.inTurn(t, 3, func(t *testing.T, w *worker) {
		l.seed(t, `drafts('2036-03-29 09:00:00');`)
		drafts := w.call(t, "post-list", `{"status":"draft","search":"Part","orderby":"id","order":"asc"}`)
		says(t, drafts, ") in Europe/Berlin")
		done := w.call(t, "post-update_many", `{"updates":`+listed(drafts, func(i int, item jsontext.Value) string {
			return fmt.Sprintf(`{"id":%s,"status":"future","date":"2036-03-%dT09:00:00"}`, rawjson.At(item, "id"), 27+i)
		})+"}")
		if w.asked(t, needsApproval(t)); !needsApproval(t) {
			says(t, done, `"date":"2036-03-30T09:00:00","date_gmt":"2036-03-30T07:00:00"`)
		}
		equal(t, l.stored(t, scheduled), "future 2036-03-27 09:00:00 2036-03-27 08:00:00 future 2036-03-28 09:00:00 2036-03-28 08:00:00 "+
			"future 2036-03-29 09:00:00 2036-03-29 08:00:00 future 2036-03-30 09:00:00 2036-03-30 07:00:00 future 2036-03-31 09:00:00 2036-03-31 07:00:00")
	})

	own := l.as(t, "own")
	for _, c := range [][3]string{
		{"post-update_many", `{"updates":[{"id":1001,"title":"A"},{"id":1002,"date":"2036-03-30T02:30:00"}]}`, "does not exist in Europe/Berlin"},
		{"post-update_many", `{"updates":[{"id":1001,"title":"A"},{"id":1002,"date":"2036-02-30T09:00:00"}]}`, "not in the calendar"},
		{"post-update_many", `{"updates":[{"id":1001,"title":"A"},{"id":1002,"date":"2020-01-01T09:00:00"}]}`, "published at once"},
		{"post-update", `{"id":{others_draft_post},"status":"future","date":"2020-01-01T09:00:00+01:00"}`, "published at once"},
		{"post-create", `{"title":"A","status":"future","date":"2020-01-01T09:00:00"}`, "published at once"},
	} {
		invalid(t, own, c[0], c[1], c[2])
	}
	l.has(t, own.Allowed(t, "post-update", `{"id":1005,"status":"publish","date":"2020-01-01T09:00:00"}`), "status", "publish")
}

func TestASiteWithOnlyAnOffsetIsScheduledByThat(t *testing.T) {
	l := openTeam(t, `update_option('gmt_offset', -3.5); drafts('2036-03-30 02:30:00');`)
	own := l.as(t, "own")
	says(t, own.Allowed(t, "post-list", `{}`), ") in UTC-03:30")
	// In UTC this has passed, but not on the site.
	soon := time.Now().UTC().Add(-2 * time.Hour).Format(wprest.DateLayout)
	own.Allowed(t, "post-update_many", `{"updates":[{"id":1001,"status":"future","date":"`+soon+`"}]}`)
	own.Allowed(t, "post-update", `{"id":1003,"status":"future","date":"2036-03-30T02:30:00"}`)
	equal(t, l.stored(t, "SELECT post_status FROM wp_posts WHERE ID = 1001"), "future")
	equal(t, l.stored(t, "SELECT post_status, post_date_gmt FROM wp_posts WHERE ID = 1003"), "future 2036-03-30 06:00:00")
}

package proxy_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
)

const uploadText = "POST /wp-json/wp/v2/media "

var textFileHeader = []string{"Content-Type", "text/plain", "Content-Disposition", `attachment; filename="notes.txt"`}

func operatorPreview(t *testing.T, g *gatewaytest.Gateway, id string) approval.Preview {
	t.Helper()
	held, err := g.Operator().Approvals.Held(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return held.Preview
}

func wantPreviewChanges(t *testing.T, p approval.Preview, want ...string) {
	t.Helper()
	var got []string
	for _, c := range p.Changes {
		got = append(got, c.Field+": "+string(c.From)+" > "+string(c.To))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("the changes are %.300q, want %.300q", got, want)
	}
}

// batchOfPosts takes pairs of a path below the posts' route and a body.
func batchOfPosts(pairs ...string) string {
	var requests []string
	for i := 0; i < len(pairs); i += 2 {
		requests = append(requests, `{"path":"/wp/v2/posts`+pairs[i]+`","body":`+pairs[i+1]+`}`)
	}
	return `POST /wp-json/batch/v1 {"requests":[` + strings.Join(requests, ",") + `]}`
}

func TestAPreviewHasASentenceATitleALinkAndADiff(t *testing.T) {
	g, asker := startAsker(t, "")
	reply := expect(t, asker, enforce.ApprovalRequired, "POST "+postsURL+`/{own_draft_post} {"status":"publish","title":"own_draft_post","excerpt":{"raw":"Short"}}`)
	const preview = "data.approval.preview."
	reply.WantFields(t, map[string]string{
		preview + "summary": `Publish the post "own_draft_post".`,
		preview + "title":   "own_draft_post",
		preview + "link":    g.Site.Expand(g.Site.URL + "/?p={own_draft_post}"),
		preview + "changes": "[map[field:excerpt from: to:Short] map[field:status from:draft to:publish]]",
	})

	if got := operatorPreview(t, g, reply.Text("data.approval.id")).Content; got != "body of own_draft_post" {
		t.Errorf("the operator is shown %q as what goes out", got)
	}
	expect(t, asker, enforce.ApprovalRequired, trashDraft+"?force=true").WantFields(t, map[string]string{
		preview + "summary":     `Permanently delete the post "own_draft_post".`,
		preview + "cannot_undo": "A permanent deletion cannot be undone.",
	})

}

func TestAPreviewShowsAnAgentNothingThatItMayNotRead(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: `
sweeper: {user: administrator, grant: [delete_posts, delete_others_posts, delete_published_posts]}
guesser: {user: administrator, grant_with_approval: [edit_posts, edit_others_posts, edit_published_posts, manage_options]}`})
	for _, row := range []struct{ agent, request, title, changes, operatorTitle string }{
		{"sweeper", "DELETE " + postsURL + "/{others_draft_post}", "", "[]", "others_draft_post"},
		{"sweeper", "DELETE " + postsURL + "/{others_publish_post}", "others_publish_post", "[]", "others_publish_post"},
		// A right guess must look like a wrong one.
		{"guesser", "POST " + postsURL + `/{others_draft_post} {"status":"draft","sticky":false}`, "", "[map[field:status to:draft] map[field:sticky to:false]]", "others_draft_post"},
		{"guesser", "POST " + postsURL + `/{others_publish_post} {"excerpt":""}`, "others_publish_post", "[map[field:excerpt to:]]", "others_publish_post"},
		{"guesser", `POST /wp-json/wp/v2/settings {"posts_per_page":10,"email":"new@example.org"}`, "", "[map[field:email to:new@example.org] map[field:posts_per_page to:10]]", "Lab"},
	} {
		agent := g.Agent(t, row.agent)
		held := expect(t, agent, enforce.ApprovalRequired, row.request)
		id := held.Text("data.approval.id")
		held.WantFields(t, map[string]string{"data.approval.preview.title": row.title, "data.approval.preview.changes": row.changes})
		told := string(held.Body) + string(expect(t, agent, passes, "GET "+statusURL+id).Body)
		for _, hidden := range []string{"others_draft_post", "body of", "administrator@", "?p="} {
			if strings.Contains(told, hidden) {
				t.Errorf("%s tells the agent %q: %s", row.request, hidden, told)
			}
		}
		if got := operatorPreview(t, g, id).Title; got != row.operatorTitle {
			t.Errorf("%s: the operator's title is %q", row.request, got)
		}
	}
}

func TestTheOperatorSeesAllThatWillBeSent(t *testing.T) {
	g := startWith(t, gatewaytest.Config{
		Site:   "abilities: {lab/publish-post: {requires: [publish_posts]}}\nmeta: {'*': {requires: []}}\n" + `routes: [{match: "* /lab/v1/purge", requires: [publish_posts], write: true}]`,
		Agents: "asker: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts], tools: {allow: [lab/publish-post]}}",
	})
	long := `"` + strings.Repeat("word ", 20_000) + `end"`
	for request, want := range map[string][]string{
		"POST " + postsURL + ` {"status":"publish","content":` + long + `}`:                        {"content:  > " + long, `status:  > "publish"`},
		"POST " + postsURL + ` {"status":"publish","password":"hunter2"}`:                          {`password:  > "hunter2"`, `status:  > "publish"`},
		"POST " + postsURL + ` {"status":"publish","meta":{"api_key":"hunter2","k":1}}`:            {`meta.api_key:  > "hunter2"`, "meta.k:  > 1", `status:  > "publish"`},
		"POST " + runURL("lab/publish-post") + ` {"input":{"title":"a","api_key":"hunter2"}}`:      {`api_key:  > "hunter2"`, `title:  > "a"`},
		"GET /wp-json/lab/v1/purge?context=all&content[raw]=little&content[more]=much&meta[k]=all": {`content:  > {"raw":"little","more":"much"}`, `context:  > "all"`, `meta.k:  > "all"`},
	} {
		held := expect(t, g.Agent(t, "asker"), enforce.ApprovalRequired, request)
		wantPreviewChanges(t, operatorPreview(t, g, held.Text("data.approval.id")), want...)
		if bytes.Contains(held.Body, []byte("hunter2")) || len(held.Body) > 32<<10 {
			t.Errorf("the agent got %d bytes: %v", len(held.Body), held)
		}
	}
}

func TestABatchIsHeldWholeAndPreviewedInItsOrder(t *testing.T) {
	g, asker := startAsker(t, "")
	batch := batchOfPosts(
		"/{own_draft_post}", `{"content":"harmless"}`,
		"/{own_draft_post}", `{"content":"body of own_draft_post","status":"publish"}`,
		"", `{"title":"once"}`)
	id := heldID(t, asker, batch)
	items := operatorPreview(t, g, id).Items
	if len(items) != 3 {
		t.Fatalf("the preview has %d items", len(items))
	}
	wantPreviewChanges(t, items[1], `content: "harmless" > "body of own_draft_post"`, `status: "draft" > "publish"`)
	acceptAs(t, g, id, approval.Accepted)
	expect(t, asker, passes, batch).WantFields(t, map[string]string{"responses.1.body.status": "publish", "responses.2.status": "201"})
	wantRepeatedPosts(t, g.Site, "1")

	acceptAs(t, g, heldID(t, asker, batchOfPosts("", `{"status":"publish","date":"soon"}`)), approval.Failed)
}

func TestAHeldCallIsUnreadableAtRestAndAnUploadArrivesWhole(t *testing.T) {
	// The audit log is left out: it keeps redacted parameters, to be read.
	g, asker := startAsker(t, "")
	const marker = "confidential-marker"
	var file strings.Builder
	for i := 0; file.Len() < 1<<20+1<<19; i++ {
		fmt.Fprintln(&file, marker, i)
	}
	form := "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + marker + ".txt\"\r\n\r\n" + file.String() + "\r\n--b--\r\n"
	uploads := []string{
		heldID(t, asker, uploadText+file.String(), textFileHeader...),
		heldID(t, asker, uploadText+form, "Content-Type", "multipart/form-data; boundary=b"),
	}
	if again := heldID(t, asker, uploadText+file.String(), textFileHeader...); again != uploads[0] {
		t.Errorf("the same upload is held as %s and %s", uploads[0], again)
	}
	acceptAs(t, g, heldID(t, asker, "POST "+postsURL+` {"status":"publish","title":"`+marker+`"}`), approval.Accepted)

	var searched int
	err := filepath.WalkDir(filepath.Dir(g.State.AuditDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(path, g.State.AuditDir) {
			return err
		}
		content, err := os.ReadFile(path)
		if searched += len(content); bytes.Contains(content, []byte(marker)) {
			t.Errorf("%s holds the call in the clear", path)
		}
		return err
	})
	if err != nil || searched < 2*file.Len() {
		t.Errorf("searched %d bytes, %v", searched, err)
	}

	g.Restart(t)
	for _, id := range uploads {
		acceptAs(t, g, id, approval.Accepted)
		media := expect(t, asker, passes, "GET "+statusURL+id).Text("result.body.id")
		got := g.Site.PHP(t, "echo hash_file('sha256', get_attached_file("+media+"));", nil)
		if string(got) != fmt.Sprintf("%x", sha256.Sum256([]byte(file.String()))) {
			t.Errorf("the site stored another file: %s", got)
		}
		if _, err := g.State.Store.HeldChunk(t.Context(), id, 0, 0); err == nil {
			t.Error("the upload outlived its approval")
		}
	}
}

func TestHeldCallsAreCappedPerAgent(t *testing.T) {
	g := startWith(t, gatewaytest.Config{
		Agents: askerAgent + strings.Replace(askerAgent, "asker", "other", 1), Top: "approvals: {max_pending: 2, max_size: 64KiB}",
	})
	asker := g.Agent(t, "asker")
	expect(t, asker, enforce.TooLarge, uploadText+strings.Repeat("a", 65<<10), textFileHeader...)
	heldID(t, asker, uploadText+strings.Repeat("a", 40<<10), textFileHeader...)
	expect(t, asker, enforce.RateLimited, uploadText+strings.Repeat("b", 40<<10), textFileHeader...)
	id := heldID(t, asker, publishNew)
	if full := expect(t, asker, enforce.RateLimited, trashDraft); !strings.Contains(full.Text("message"), "approvals.max_pending") {
		t.Errorf("a full queue answers %v", full)
	}
	heldID(t, asker, publishNew)
	heldID(t, g.Agent(t, "other"), trashDraft)
	acceptAs(t, g, id, approval.Accepted)
	heldID(t, asker, trashDraft)
}

func TestAHeldReadShowsNothingUntilItIsAccepted(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "asker: {user: administrator, grant_with_approval: [read_private_posts, read_private_pages]}"})
	asker := g.Agent(t, "asker")
	const readPost, readPage = "GET " + postsURL + "/{others_private_post}", "GET /wp-json/wp/v2/pages/{others_private_page}"
	held := expect(t, asker, enforce.ApprovalRequired, readPost)
	if bytes.Contains(held.Body, []byte("others_private_post")) || heldID(t, asker, readPost) != held.Text("data.approval.id") {
		t.Errorf("the read got %v", held)
	}
	acceptAs(t, g, held.Text("data.approval.id"), approval.Accepted)
	expect(t, asker, passes, readPost).WantFields(t, map[string]string{"slug": "others_private_post"})

	id := heldID(t, asker, readPage)
	g.Reconfigure(t, gatewaytest.Config{Agents: "asker: {user: administrator}"})
	acceptAs(t, g, id, approval.Void)
	expect(t, asker, passes, "GET "+statusURL+id).WantFields(t, map[string]string{"result": ""})
}

func TestTheOperatorSeesTheStoredFieldsThatGoOut(t *testing.T) {
	g, asker := startAsker(t, "")
	title := strings.Repeat("long ", 20) + "end"
	g.Site.Exec(t, g.Site.Expand(`UPDATE wp_posts SET post_title = '`+title+`', post_excerpt = 'Hidden', post_password = 'hunter2' WHERE ID = {own_draft_post}`))
	held := expect(t, asker, enforce.ApprovalRequired, "POST "+postsURL+`/{own_draft_post} {"status":"publish","excerpt":"Hidden"}`)
	kept := map[string]string{}
	for _, field := range operatorPreview(t, g, held.Text("data.approval.id")).Kept {
		kept[field.Name] = string(field.Value)
	}
	for name, want := range map[string]string{"title": `"` + title + `"`, "excerpt": `"Hidden"`, "password": `"[redacted]"`, "status": "", "tags": ""} {
		if kept[name] != want {
			t.Errorf("%s is shown as %q, want %q", name, kept[name], want)
		}
	}
	if kept["date"] == "" || bytes.Contains(held.Body, []byte(`"kept"`)) {
		t.Errorf("the operator sees %v, and the agent %s", kept, held.Body)
	}
	id := heldID(t, asker, "POST "+postsURL+`/{own_draft_post} {"status":"publish","password":""}`)
	wantPreviewChanges(t, operatorPreview(t, g, id), `password: "[redacted]" > ""`, `status: "draft" > "publish"`)
}

func TestTheSentenceSaysWhatWordPressWillDoWithTheDate(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: askerAgent + `
blind: {user: administrator, grant_with_approval: [edit_posts, edit_others_posts, edit_published_posts, publish_posts]}`})
	const past, ahead = "2020-01-01", "2090-01-01"
	for i, row := range []struct{ status, date, body, verb, blindVerb, becomes string }{
		{"draft", past, `"status":"future"`, "Publish", "Publish", "publish"},
		{"draft", ahead, `"status":"publish"`, "Schedule", "Publish", "future"},
		{"draft", ahead, `"status":"future","date":null`, "Publish", "Publish", "publish"},
		{"draft", past, `"status":"publish","date":"2090-01-01T00:00:00"`, "Schedule", "Schedule", "future"},
		{"draft", past, `"status":"future","date":"2021-01-01T00:00:00","date_gmt":"2090-01-01T00:00:00"`, "Publish", "Publish", "publish"},
		{"future", ahead, `"date_gmt":"2021-01-01T00:00:00Z"`, "Publish", "Change", "publish"},
		{"publish", past, `"date":"2090-01-01T00:00:00+02:00"`, "Schedule", "Change", "future"},
	} {
		g.Site.Exec(t, g.Site.Expand(fmt.Sprintf(`UPDATE wp_posts SET post_status = '%s', post_date = '%s', post_date_gmt = '%[2]s' WHERE ID = {others_draft_post}`, row.status, row.date)))
		held := expect(t, g.Agent(t, "blind"), enforce.ApprovalRequired, fmt.Sprintf(`POST %s/{others_draft_post} {%s,"excerpt":"%d"}`, postsURL, row.body, i))
		id := held.Text("data.approval.id")
		operator, agent := operatorPreview(t, g, id).Summary, held.Text("data.approval.preview.summary")
		acceptAs(t, g, id, approval.Accepted)
		became := g.Site.Rows(t, g.Site.Expand(`SELECT post_status FROM wp_posts WHERE ID = {others_draft_post}`))[0][0]
		if !strings.HasPrefix(operator, row.verb) || !strings.HasPrefix(agent, row.blindVerb) || became != row.becomes {
			t.Errorf("%+v: the operator reads %q, the agent %q, and it became %s", row, operator, agent, became)
		}
	}
}

func TestASchedulingWhoseDatePassedWhileItWaitedIsVoid(t *testing.T) {
	g, asker := startAsker(t, "")
	expect(t, asker, passes, "GET "+postsURL)
	due := time.Now().Add(4 * time.Second)
	id := heldID(t, asker, "POST "+postsURL+` {"status":"future","title":"x","date_gmt":"`+due.Add(time.Minute).UTC().Format(time.RFC3339)+`"}`)
	before := g.Site.Fingerprint(t)
	time.Sleep(time.Until(due))
	if acceptAs(t, g, id, approval.Void); g.Site.Fingerprint(t) != before {
		t.Error("the call changed the site")
	}
}

func TestThePreviewOfAPostThatIsSentBackWholeShowsOnlyWhatChanges(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "editor: {user: administrator, grant: [edit_posts], grant_with_approval: [edit_published_posts]}"})
	editor := g.Agent(t, "editor")
	post := expect(t, editor, passes, "GET "+postsURL+"/{own_publish_post}").Get("").(map[string]any)
	post["title"] = "New"
	body, _ := json.Marshal(post)
	preview := operatorPreview(t, g, heldID(t, editor, "PUT "+postsURL+"/{own_publish_post} "+string(body)))
	wantPreviewChanges(t, preview, `title: "own_publish_post" > "New"`)
	if !strings.HasPrefix(preview.Summary, "Change ") {
		t.Errorf("the summary is %s", preview.Summary)
	}
}

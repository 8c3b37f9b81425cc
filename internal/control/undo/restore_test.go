package undo_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/internal/control/undo"
)

func batch(calls ...string) string {
	var items []string
	for _, call := range calls {
		method, target, body := split(call)
		if body == "" {
			body = "{}"
		}
		items = append(items, fmt.Sprintf(`{"method":%q,"path":%q,"body":%s}`, method, strings.TrimPrefix(target, "/wp-json"), body))
	}
	return `POST /batch/v1 {"requests":[` + strings.Join(items, ",") + `]}`
}

func TestAnUndoLeavesTheDatabaseAsItWas(t *testing.T) {
	each(t, map[string][]string{
		"created posts, pages, books and comments": {
			`POST posts {"title":"a","status":"publish","sticky":true,"tags":[901]}`, `POST pages {"title":"b"}`,
			`POST books {"title":"c","status":"future","date":"2090-01-01T00:00:00"}`, `POST comments {"post":900,"content":"d"}`,
		},
		"every field of a post": {`POST posts/900 {"title":"","content":"x","excerpt":"","slug":"x","date":"2021-01-01T00:00:00","author":1,
			"featured_media":999,"comment_status":"closed","ping_status":"closed","format":"aside","sticky":false,
			"categories":[1],"tags":[],"meta":{"mood":null,"stars":[1],"footnotes":"[]"}}`},
		"fields that were empty": {`POST posts/901 {"title":"x","excerpt":"x","slug":"x","password":"x","featured_media":920,"tags":[901],"meta":{"mood":"x","stars":[1]}}`},
		"a page and a book": {
			`PUT pages/910 {"parent":{own_publish_page},"menu_order":3,"template":"wide"}`, `PATCH books/911 {"title":"x","status":"publish"}`,
		},
		"drafts published": {`POST posts/901 {"status":"publish"}`, `POST posts/902 {"status":"publish"}`, `POST posts/903 {"status":"publish"}`},
		"dates set and cleared": {
			`POST posts/901 {"status":"future","date":"2090-01-01T00:00:00"}`, `POST posts/902 {"date":null}`, `POST posts/900 {"date_gmt":"2090-01-01T00:00:00"}`,
		},
		"a floating date pinned":              {`POST posts/901 {"date":"2021-01-01T00:00:00"}`},
		"posts unpublished":                   {`POST posts/900 {"status":"draft"}`, `POST posts/904 {"status":"pending"}`, `POST posts/905 {"status":"private"}`},
		"a scheduled post brought out":        {`POST posts/904 {"date":"2021-01-01T00:00:00"}`},
		"a password swapped for stickiness":   {`POST posts/905 {"password":""}`, `POST posts/905 {"sticky":true}`},
		"a trashed post and its comments":     {`DELETE posts/900`},
		"trashed posts of each status":        {`DELETE posts/901`, `DELETE posts/902`, `DELETE posts/903`, `DELETE posts/904`, `DELETE posts/905`, `DELETE books/911`},
		"the front page trashed":              {`DELETE pages/910`},
		"a post out of the trash, and edited": {`POST posts/906 {"status":"publish","title":"x"}`},
		"a post edited in the trash":          {`POST posts/906 {"title":"x"}`},
		"a slug reused":                       {`DELETE posts/905`, `POST posts {"title":"x","slug":"protected","status":"publish"}`},
		"trashed comments":                    {`DELETE comments/900`, `DELETE comments/901`, `DELETE comments/902`},
		"moderated comments": {
			`POST comments/900 {"status":"spam"}`, `POST comments/901 {"status":"spam"}`, `POST comments/901 {"status":"approve"}`,
			`POST comments/902 {"status":"hold"}`, `POST comments/903 {"status":"approve","content":"x"}`,
		},
		"every field of a comment": {`POST comments/901 {"content":"x","author":1,"author_email":"pen@example.org","author_url":"https://example.org",
			"date":"2021-01-01T00:00:00","parent":900,"post":902}`},
		"a comment changed, then its post trashed": {
			`POST comments/901 {"status":"approve"}`, `POST comments {"post":900,"content":"x"}`, `DELETE posts/900`,
		},
		"terms":                               {`POST categories/900 {"name":"x","slug":"x","description":"","parent":0,"meta":{"colour":"blue"}}`, `POST tags/901 {"description":"x"}`},
		"a post edited, then its tag renamed": {`POST posts/900 {"title":"x"}`, `POST tags/901 {"name":"Quinces"}`},
		"settings": {
			`POST settings {"title":"x","description":"x","posts_per_page":3,"default_comment_status":"closed","site_logo":920}`,
			`POST settings {"title":"y","timezone":"Asia/Tokyo","show_on_front":"posts"}`,
		},
		"media fields": {
			`POST media/920 {"title":"x","caption":"","description":"x","alt_text":"","slug":"x","post":900,"status":"private"}`,
			`POST media/999 {"caption":"x","alt_text":"x"}`,
		},
		"an autosave of an own draft": {`POST posts/901/autosaves {"title":"x","content":"x"}`},
		"writes with _fields": {
			`POST posts?_fields=link {"title":"x"}`, `POST posts/900?_fields=id {"title":"x"}`, `DELETE posts/902?_fields=id`,
			`POST settings?_fields=title {"posts_per_page":3}`, `POST comments?_fields=link {"post":900,"content":"x"}`,
		},
		"a batch": {batch(
			`POST posts {"title":"x"}`, `POST posts?_fields=link {"title":"y"}`, `POST posts/900 {"title":"x"}`, `POST posts/900 {"title":"y","slug":"y"}`,
			`POST posts/902 {"status":"nonsense"}`, `DELETE posts/900`, `POST tags/901 {"name":"x"}`,
		)},
		"one post's whole life": {
			`POST posts {"title":"x"}`, `POST posts/1000 {"content":"x"}`, `POST posts/1000 {"status":"publish"}`, `POST comments {"post":1000,"content":"x"}`,
			`DELETE posts/1000`, `POST posts/1000 {"status":"draft"}`,
		},
		"back and forth": {`POST posts/902 {"title":"x"}`, `POST posts/902 {"title":"Dated"}`, `POST posts/902 {"title":"x"}`},
	}, func(t *testing.T, r *rig, calls []string) {
		before := r.rows(t)
		r.write(t, calls...)
		if slices.Equal(r.rows(t), before) {
			t.Fatal("the calls changed nothing")
		}
		r.undoAll(t)
		r.wantRows(t, before)
	})
}

func TestRestoredSpamAndTrashCanStillBeTakenOut(t *testing.T) {
	r := newRig(t)
	r.write(t, `DELETE posts/900`)
	r.undoAll(t)
	r.edit(t, `POST comments/902 {"status":"unspam"}`, `POST comments/903 {"status":"untrash"}`)
	if got := fmt.Sprint(r.Site.Rows(t, `SELECT comment_approved FROM wp_comments WHERE comment_ID IN (902, 903)`)); got != "[[0] [0]]" {
		t.Errorf("the comments are %s, want both pending", got)
	}
}

func TestAnAuthorsPostComesBackWithItsComments(t *testing.T) {
	r := newRig(t)
	r.Agent(t, "author").Allowed(t, http.MethodDelete, "/wp-json/wp/v2/posts/905", "")
	wantSteps(t, r.apply(t, r.plan(t)), "undone: Restore it from the trash. Its comments will come back with the gateway's address")
	if got := fmt.Sprint(r.Site.Rows(t, `SELECT post_status, comment_approved FROM wp_posts JOIN wp_comments ON ID = comment_post_ID WHERE ID = 905`)); got != "[[publish 1]]" {
		t.Errorf("the post and its comment are %s", got)
	}
}

func TestAScheduledPostThatCameDueIsStillTakenBack(t *testing.T) {
	r := newRig(t)
	before := r.rows(t)
	r.write(t, `POST posts/901 {"status":"future","date":"2090-01-01T00:00:00"}`)
	r.Site.PHP(t, `wp_publish_post(901);`, nil)
	r.undoAll(t)
	r.wantRows(t, before)
}

func TestWhatWordPressDoesNotTakeBackIsNamed(t *testing.T) {
	r := newRig(t)
	r.write(t, `POST comments/900 {"author":1}`, `POST posts/900 {"slug":"x","title":"x"}`)
	r.edit(t, `POST posts {"title":"Sticky","status":"publish"}`)
	wantSteps(t, r.apply(t, r.plan(t)),
		"undone: Put back slug, title. WordPress did not take back: slug.",
		"undone: Put back author, author_email, author_name, author_url. WordPress did not take back: author.")
}

func TestWhatCannotBeUndoneIsListed(t *testing.T) {
	r := newRig(t)
	r.write(t, `DELETE posts/902?force=true`, `POST tags {"name":"x"}`, `POST users/5 {"nickname":"x"}`, `POST posts/900/autosaves {"title":"x"}`)
	r.Agent(t, "author").Allowed(t, http.MethodPost, "/wp-json/wp/v2/comments", `{"post":900,"content":"x"}`)
	if reply := r.agent.Do(t, http.MethodPost, "/wp-json/wp/v2/posts/900", `{"status":"nonsense"}`); reply.Status != http.StatusBadRequest {
		t.Fatal(reply)
	}
	before := r.Site.Fingerprint(t)
	wantSteps(t, r.apply(t, r.plan(t)),
		"impossible: It could not be read afterwards", "impossible: It changed no field", "impossible: The gateway cannot undo writes to this route",
		"impossible: A new tag", "impossible: A permanent deletion")
	if r.Site.Fingerprint(t) != before || slices.ContainsFunc(r.changes(t), (*undo.Change).Undoable) {
		t.Error("the undo changed the site, or a change is listed as undoable")
	}
}

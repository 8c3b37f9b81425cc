package undo_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestAPageThatBecameTheFrontOrPostsPageIsSpared(t *testing.T) {
	const create, front = `POST pages {"title":"x","status":"publish"}`, "skipped: It is now the site's front page."
	type row struct {
		agent   []string
		setting string
		want    []string
	}
	each(t, map[string]row{
		"the front page":    {[]string{create}, "page_on_front", []string{front}},
		"the posts page":    {[]string{create}, "page_for_posts", []string{"skipped: It is now the site's posts page."}},
		"a published draft": {[]string{`POST pages {"title":"x"}`, `POST pages/1000 {"status":"publish"}`}, "page_on_front", []string{front, "skipped"}},
	}, func(t *testing.T, r *rig, row row) {
		r.write(t, row.agent...)
		early := r.plan(t)
		r.edit(t, `POST settings {"`+row.setting+`":1000}`)
		want := r.rows(t)
		wantSteps(t, r.plan(t), row.want...)
		wantSteps(t, r.apply(t, early), row.want...)
		r.wantRows(t, want)
	})
}

func TestAFrontPageIsTrashedOnlyIfTheAgentChoseIt(t *testing.T) {
	r := newRig(t)
	want := r.rows(t)
	r.write(t, `POST pages {"title":"x","status":"publish"}`, `POST settings {"page_on_front":1000}`)
	r.undoAll(t)
	r.wantRows(t, want)

	r.write(t, `POST pages {"title":"y","status":"publish"}`)
	id := r.Site.Rows(t, `SELECT ID FROM wp_posts WHERE post_title = 'y' AND post_type = 'page'`)[0][0]
	r.edit(t, `POST settings {"page_on_front":`+id+`}`)
	want = r.rows(t)
	r.write(t, `DELETE pages/`+id)
	plan := r.plan(t)[:2]
	wantSteps(t, plan, "ready: Restore it", "skipped: It is now the site's front page.")
	r.apply(t, plan)
	r.wantRows(t, want)
}

func TestMarkupThatTheUserCannotStoreIsNamedAndTheRestPutBack(t *testing.T) {
	const loss = "Cannot restore content: the old markup needs unfiltered_html"
	type row struct{ call, planned, ended string }
	each(t, map[string]row{
		"an edit":      {`POST posts/905 {"title":"x","content":"Map"}`, "ready: Put back title. " + loss, "undone: Put back title. " + loss},
		"nothing else": {`POST posts/905 {"content":"Map"}`, "impossible: " + loss, "impossible: " + loss},
	}, func(t *testing.T, r *rig, row row) {
		r.Site.Exec(t, `UPDATE wp_posts SET post_content = 'Map<iframe src="https://example.org"></iframe>' WHERE ID = 905`)
		method, target, body := split(row.call)
		r.Agent(t, "author").Allowed(t, method, target, body)
		plan := r.plan(t)
		wantSteps(t, plan, row.planned)
		wantSteps(t, r.apply(t, plan), row.ended)
		if got := fmt.Sprint(r.Site.Rows(t, `SELECT post_title, post_status, post_content FROM wp_posts WHERE ID = 905`)); got != "[[Protected publish Map]]" {
			t.Errorf("the post is %s", got)
		}
	})
}

func TestTheGatewaysRefusalIsNotTakenForTheSites(t *testing.T) {
	r := newRig(t)
	r.Agent(t, "author").Allowed(t, http.MethodPost, "/wp-json/wp/v2/posts/905", `{"status":"draft"}`)
	plan := r.plan(t)
	r.Site.PHP(t, `get_role('author')->remove_cap('publish_posts');`, nil)
	r.Restart(t)
	wantSteps(t, r.apply(t, plan), "failed: the gateway refused the call")
}

func TestJunkInTheTrashIsUndoneWithoutAWrite(t *testing.T) {
	r := newRig(t)
	r.write(t, `POST posts {"title":"x","status":"publish"}`, `POST posts/1000 {"title":"y"}`, `DELETE posts/1000`)
	before, plan := r.Site.Fingerprint(t), r.plan(t)
	r.undoAll(t)
	wantSteps(t, plan, "ready: It stays in the trash", "ready: It stays in the trash", "ready: It is gone already.")
	wantSteps(t, r.plan(t), "undone", "undone", "undone")
	if r.Site.Fingerprint(t) != before {
		t.Error("the undo changed the site")
	}
}

func TestJunkThatSomeoneRestoredAfterThePlanIsSpared(t *testing.T) {
	r := newRig(t)
	r.write(t, `POST posts {"title":"x","status":"publish"}`, `DELETE posts/1000`)
	plan := r.plan(t)
	r.edit(t, `POST posts/1000 {"status":"publish"}`)
	want := r.rows(t)
	wantSteps(t, r.apply(t, plan), "skipped: Someone has taken it out", "skipped")
	r.wantRows(t, want)
}

func TestThePlanSaysWhenAPostGoesPublic(t *testing.T) {
	const overdue = " Its scheduled date has passed, so this publishes it at once."
	each(t, map[string][2]string{
		"an overdue post, made a draft": {`POST posts/904 {"status":"draft"}`, "ready: Put back status." + overdue},
		"an overdue post, trashed":      {`DELETE posts/904`, "ready: Restore it from the trash." + overdue},
		"an unpublished post":           {`POST posts/905 {"status":"draft"}`, "ready: Put back status. This makes it public."},
	}, func(t *testing.T, r *rig, row [2]string) {
		r.Site.Exec(t, `UPDATE wp_posts SET post_date = '2021-01-01 12:00:00', post_date_gmt = '2021-01-01 10:00:00' WHERE ID = 904`)
		r.write(t, row[0])
		wantSteps(t, r.plan(t), row[1])
		r.undoAll(t)
	})
}

func TestThePlanNamesADateThatMayHaveBeenTheDraftsOwn(t *testing.T) {
	r := newRig(t)
	r.write(t, `POST posts/903 {"date":"2021-01-01T00:00:00"}`)
	wantSteps(t, r.plan(t), "ready: Put back date, date_gmt. It will have no date of its own; it showed 2020-01-02T12:00:00.")
}

func TestADateThatPassesAfterThePlanPublishesNothing(t *testing.T) {
	r := newRig(t)
	r.edit(t, `POST posts/904 {"date_gmt":"`+time.Now().UTC().Add(time.Hour).Format(time.RFC3339)+`"}`)
	r.write(t, `POST posts/904 {"status":"draft"}`)
	want, plan := r.rows(t), r.plan(t)
	r.Operator().Journal.Now = func() time.Time { return time.Now().Add(2 * time.Hour) }
	wantSteps(t, r.apply(t, plan), "skipped: Its scheduled date has passed since the plan")
	r.wantRows(t, want)
}

func TestAFrontPageIsFoundWithoutTheRightToReadSettings(t *testing.T) {
	r := newRig(t)
	r.Agent(t, "editor").Allowed(t, http.MethodPost, "/wp-json/wp/v2/pages", `{"title":"x","status":"publish"}`)
	wantSteps(t, r.plan(t), "ready: Move it to the trash.")
	r.edit(t, `POST settings {"page_on_front":1000}`)
	wantSteps(t, r.plan(t), "skipped: It is now the site's front page.")
}

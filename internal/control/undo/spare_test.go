package undo_test

import (
	"testing"
)

func TestWhatSomeoneElseChangedIsSpared(t *testing.T) {
	type row struct{ agent, editor, want []string }
	each(t, map[string]row{
		"a new post that was fixed": {
			[]string{`POST posts {"title":"x"}`}, []string{`POST posts/1000 {"content":"Better"}`},
			[]string{"skipped: It has been changed since: content."},
		},
		"another field of an edited post": {
			[]string{`POST posts/900 {"title":"x"}`}, []string{`POST posts/900 {"meta":{"mood":"glad"}}`},
			[]string{"skipped: It has been changed since: meta.mood."},
		},
		"the agent's first edit, chosen over its second": {
			[]string{`POST posts/900 {"title":"x"}`, `POST posts/900 {"title":"y"}`}, []string{`POST posts/900 {"title":"x"}`},
			[]string{"skipped: Someone has put it back already.", "skipped: It has been changed since"},
		},
		"a scheduled post, published early": {
			[]string{`POST posts/904 {"title":"x"}`}, []string{`POST posts/904 {"status":"publish","date":"2021-01-01T00:00:00"}`},
			[]string{"skipped: It has been changed since: date, date_gmt, status."},
		},
		"a trashed post, restored as a draft": {
			[]string{`DELETE posts/900`}, []string{`POST posts/900 {"status":"draft"}`}, []string{"skipped: It has been changed since"},
		},
		"a comment, a term and a setting": {
			[]string{`POST comments/901 {"status":"approve"}`, `POST tags/901 {"name":"x"}`, `POST settings {"title":"x"}`},
			[]string{`POST comments/901 {"status":"spam"}`, `POST tags/901 {"name":"y"}`, `POST settings {"title":"y"}`},
			[]string{"skipped: It has been changed since: title.", "skipped: It has been changed since: name.", "skipped: It has been changed since: status."},
		},
		"objects deleted for good": {
			[]string{`POST posts/902 {"title":"x"}`, `POST comments/900 {"content":"x"}`, `POST tags/901 {"name":"x"}`, `POST posts {"title":"x"}`},
			[]string{`DELETE posts/902?force=true`, `DELETE comments/900?force=true`, `DELETE tags/901?force=true`, `DELETE posts/1001?force=true`},
			[]string{"undone: It is gone already.", "skipped: It no longer exists.", "skipped: It no longer exists.", "skipped: It no longer exists."},
		},
	}, func(t *testing.T, r *rig, row row) {
		r.write(t, row.agent...)
		early := r.plan(t)
		r.edit(t, row.editor...)
		before := r.Site.Fingerprint(t)
		late := r.plan(t)
		wantSteps(t, r.apply(t, early), row.want...)
		wantSteps(t, r.apply(t, late[len(late)-1:]), row.want[len(late)-1:]...)
		if r.Site.Fingerprint(t) != before {
			t.Error("the undo changed the site")
		}
	})
}

func TestSettingsAndPlacesThatOthersChoseStay(t *testing.T) {
	r := newRig(t)
	choose := `POST settings {"show_on_front":"page","page_on_front":{own_publish_page}}`
	r.edit(t, choose)
	want := r.rows(t)
	r.edit(t, `POST settings {"page_on_front":910}`)
	r.write(t, `POST settings {"title":"x"}`, `DELETE pages/910`)
	r.edit(t, choose)
	r.undoAll(t)
	r.wantRows(t, want)
}

func TestAnOldPlanDoesNotUndoTwice(t *testing.T) {
	r := newRig(t)
	r.write(t, `POST posts/900 {"title":"x"}`)
	old := r.plan(t)
	r.undoAll(t)
	r.edit(t, `POST posts/900 {"title":"x"}`)
	want := r.rows(t)
	wantSteps(t, r.apply(t, old), "undone: It was undone before.")
	r.wantRows(t, want)
}

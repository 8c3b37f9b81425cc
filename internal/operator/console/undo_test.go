package console_test

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"testing"
	"time"

	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/test/testkit"
)

func (r *rig) draft(count int) (ids []string) {
	writer := r.Agent(r.t, "writer")
	for i := range count {
		ids = append(ids, writer.Allowed(r.t, "POST", posts, fmt.Sprintf(`{"title": "Junk %d"}`, i)).Text("id"))
	}
	return ids
}

func (r *rig) trashed() string { return r.posts("post_title LIKE 'Junk%' AND post_status = 'trash'") }

// whenDone follows a form's answer once its work is done.
func (v *browser) whenDone(answer page) page {
	v.work.Wait()
	return v.get(answer.location())
}

// stall keeps the site's writes waiting until the function is called.
func (r *rig) stall() (release func()) {
	gate := filepath.Join(r.t.TempDir(), "open")
	r.Site.Plugin(r.t, "stall", fmt.Sprintf(`for ($i = 0; $_SERVER['REQUEST_METHOD'] !== 'GET' && !file_exists('%s') && $i < 1500; $i++) usleep(20000);`, gate))
	return func() { testkit.Must(r.t, os.WriteFile(gate, nil, 0o600)) }
}

func TestAnUndoCarriesOutJustThePlanThatWasShown(t *testing.T) {
	r := start(t, "")
	ids, v := r.draft(4), r.signIn()
	r.Site.Direct(t, "editor", "POST", posts+"/"+ids[0], `{"title": "Fixed before the plan"}`)
	before := r.Site.Fingerprint(t)
	plan := v.post("/undo", "agent", "writer", "since", "1h")
	v.whenDone(plan).is(200, "3 of 4 changes can be undone", "skipped")
	testkit.Equal(t, "the database after planning", r.Site.Fingerprint(t), before)

	r.Site.Direct(t, "editor", "POST", posts+"/"+ids[1], `{"title": "Fixed after the plan"}`)
	r.Agent(t, "writer").Allowed(t, "POST", posts, `{"title": "Junk after the plan"}`)
	for range 2 {
		v.whenDone(v.post(plan.location())).is(200, "2 of 4 changes undone")
	}
	testkit.Equal(t, "in the trash", r.trashed(), "2")
	testkit.Equal(t, "spared", r.posts("post_title LIKE '% the plan' AND post_status = 'draft'"), "3")
	testkit.Equal(t, "the record", r.actions(), "on-call console.signin, on-call undo")

	newest := v.get("/changes").is(200, "undone by <bdi>on-call").find(`name="change" value="(\w+)"`)[0]
	plan = v.post("/undo", "change", newest)
	v.whenDone(plan).is(200, "Junk after the plan", "Undo 1 change<")
	v.whenDone(v.post(plan.location())).is(200, "1 of 1 change undone")
	testkit.Equal(t, "in the trash", r.trashed(), "3")
}

func planTwoUndos(t *testing.T) (*rig, *browser, page) {
	r := start(t, "")
	r.draft(2)
	v := r.signIn()
	plan := v.post("/undo", "agent", "writer")
	v.whenDone(plan).is(200, `id="confirm"`)
	return r, v, plan
}

func TestALongUndoShowsItsProgressAndOutlivesTheBrowser(t *testing.T) {
	r, v, plan := planTwoUndos(t)
	release := r.stall()
	leaving := *v
	var leave context.CancelFunc
	leaving.ctx, leave = context.WithCancel(t.Context())
	answer := leaving.post(plan.location())
	leave()
	testkit.Equal(t, "the page reloads", v.get(answer.location()).is(200, "0 of 2 changes").header.Get("Refresh"), "1")
	release()
	v.whenDone(answer).is(200, "2 of 2 changes undone")
	testkit.Equal(t, "in the trash", r.trashed(), "2")
}

func TestAnUndoThatWasCutShortSaysSo(t *testing.T) {
	r, v, plan := planTwoUndos(t)
	release := r.stall()
	r.stopping.Store(true)
	answer := v.post(plan.location())
	// A process that was killed leaves only a heartbeat that has grown old.
	testkit.Eventually(t, "the undo to read as stopped", func() bool {
		r.ahead.Add(int64(time.Minute))
		return v.get(answer.location()).find("(that ran it has stopped)") != nil
	})
	release()
	v.whenDone(answer).is(200, "stopped early", "The gateway was shut down.")

	r.stopping.Store(false)
	plan = v.post("/undo", "agent", "writer")
	v.whenDone(plan).is(200, `id="confirm"`)
	v.whenDone(v.post(plan.location())).is(200, "has finished")
	testkit.Equal(t, "in the trash", r.trashed(), "2")
}

func TestChangesArePagedAndAnUndoIsBounded(t *testing.T) {
	r := start(t, "")
	r.addChanges(1001)
	v := r.signIn()
	first := v.get("/changes?agent=writer").is(200, "Post 1000&", "Post 951&").lacks("Post 950&")
	v.get(html.UnescapeString(first.find(`rel="next" href="([^"]+)"`)[0])).is(200, "Post 950&").lacks("Post 951&")
	v.get("/changes?agent=asker").is(200, "No change matches.")
	v.post("/undo", "agent", "writer").is(400, "up to 1000 changes", "gateway undo")
	v.post("/undo").is(400, "Choose a change")
	v.post("/undo", "change", "chg_none").is(404)
}

// addChanges fills the journal with the writer's changes, a second apart.
func (r *rig) addChanges(count int) {
	for i := range count {
		at := time.Now().Add(time.Duration(i-count) * time.Second)
		change := &undo.Change{ID: undo.NewID(at), Time: at, Agent: "writer", Site: "blog", Summary: fmt.Sprintf(`Publish a new post "Post %d".`, i), Link: "https://example.com/a-post"}
		testkit.Must(r.t, r.Operator().Journal.Put(r.t.Context(), change, new(undo.Snapshots), 30*24*time.Hour))
	}
}

package mcp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/report/metrics"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

func TestACallOnManyObjects(t *testing.T) {
	r := startSets(t, "approvals: {max_pending: 2}", map[string]string{
		"mixed": "", "repeater": "", "capped": "rate_limit: {limit: 4, per: 1h}", "keyed": "", "racer": "", "unlucky": "", "leaver": "", "batcher": "",
		"ruled":   `policies: [{when: "'title' in changed", then: hold, because: Titles are an editor's.}]`,
		"spender": "budgets: [{limit: 2, per: 1h}]", "runaway": "budgets: [{limit: 1, per: 1h, suspend: true}]",
	})
	for name, test := range map[string]func(*testing.T, *setRig){
		"is judged, recorded and undone object by object": objectByObject,
		"says why each change is held":                    saysWhy,
		"is held once however it is repeated":             heldOnce,
		"counts once against the limits":                  countsOnce,
		"is answered from its key":                        answeredFromItsKey,
		"is decided by one of several people":             decidedOnce,
		"meets a budget half way":                         meetsABudget,
		"stops when the site goes down":                   stopsWithTheSite,
		"leaves nothing to decide if its caller hangs up": callerHangsUp,
		"as a batch can have items left out":              batchItemsLeftOut,
	} {
		t.Run(name, func(t *testing.T) { test(t, r) })
	}
}

func objectByObject(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "mixed"), r.drafts(5)
	others := r.drafts(2)
	r.Site.Exec(t, "UPDATE wp_posts SET post_author = 2 WHERE ID IN (?, ?)", others[0], others[1])
	foreign := each(retitle, others...)
	answer := ask(t, agent, updateMany(each(retitle, ids[0]), each(publish, ids[1:]...), foreign), "done held held held held refused refused")
	id := answer.approval()
	if answer.isError || !bytes.HasPrefix(answer.Body, []byte(`{"counts":{"done":1,"held":4,"refused":2}`)) {
		t.Errorf("got %s", answer.Body)
	}
	answer.says(t, "objects.5.cause", "edit_others_posts")
	answer.says(t, "objects.6.cause", "As for post "+others[0]+".")
	answer.says(t, "next", "They wait as approval "+id)
	testkit.Equal(t, "pending", r.pending(t, "mixed"), id)
	r.stored(t, "post_title", ids, "new old old old old")
	told(t, agent, id, "pending: pending pending pending pending")

	// A member cannot be reached apart from its set.
	shown, err := r.Operator().ShowApproval(t.Context(), operator.Named("operator"), id)
	testkit.Must(t, err)
	testkit.Equal(t, "the summary", shown.Summary, "Update 7 posts, publishing 4 (4 of its 7 changes)")
	_, err = r.Operator().Accept(t.Context(), operator.Named("operator"), shown.Held.Members[0].Approval)
	testkit.WantError(t, err, "no approval has that id")
	for words, numbers := range map[string][]int{"there is no change 5": {1, 5}, "there is no change 0": {0}, "reject the approval instead": {1, 2, 3, 4}} {
		_, err = r.Operator().Accept(t.Context(), operator.Named("operator"), id, numbers...)
		testkit.WantError(t, err, words)
	}
	r.stored(t, "post_status", ids, "draft draft draft draft draft")

	r.Site.Direct(t, "administrator", "POST", "/wp-json/wp/v2/posts/"+ids[3], `{"content":"A person's words."}`)
	r.accept(t, id, 2)
	r.stored(t, "post_status", ids, "draft publish draft draft publish")
	told(t, agent, id, "partial: accepted rejected void accepted").WantFields(t, map[string]string{
		"reason": "Of 4 changes: 2 ran, 1 left out, 1 void.", "items.1.left_out": "true", "items.1.type": "post", "items.1.id": ids[2],
	})
	testkit.Equal(t, "the records", r.records(t, func(record audit.Record) bool { return record.ApprovalID == id && record.Method != "GET" }),
		fmt.Sprintf("hold %[1]s\nhold %[2]s\nhold %[3]s\nhold %[4]s\napproval.leave_out %[2]s\napproval.accept\n"+
			"allow running %[1]s\nallow success %[1]s\ndeny %[3]s\nallow running %[4]s\nallow success %[4]s", ids[1], ids[2], ids[3], ids[4]))
	testkit.Eventually(t, "the decision's event", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Contains(r.events, id+" accepted")
	})
	r.mu.Lock()
	testkit.Equal(t, "events", strings.Count(strings.Join(r.events, " "), id), 2)
	r.mu.Unlock()

	// What was left out stays out, at any door. What was void can be asked for again.
	agent.Refused(t, enforce.ApprovalRejected, "PUT", "/wp-json/wp/v2/posts/"+ids[2]+"?status=publish", "")
	again := ask(t, agent, updateMany(each(publish, ids[1:]...)), "done refused held done")
	again.says(t, "objects.0.earlier", "true")
	again.says(t, "objects.1.cause", "left this change out")
	if nothing := ask(t, agent, updateMany(each(publish, ids[2]), foreign), "refused refused refused"); !nothing.isError {
		t.Errorf("an answer with nothing done or held is no error: %s", nothing.Body)
	}

	changes, _, err := r.Operator().ListChanges(t.Context(), operator.Named("operator"), undo.Filter{Agent: "mixed"}, 0)
	testkit.Must(t, err)
	testkit.Equal(t, "changes", len(changes), 3)
	plan, err := r.Operator().PlanUndo(t.Context(), operator.Named("operator"), changes[:1], nil)
	testkit.Must(t, err)
	_, err = r.Operator().Undo(t.Context(), operator.Named("operator"), plan, nil)
	testkit.Must(t, err)
	r.stored(t, "post_status", ids, "draft publish draft draft draft")
}

func saysWhy(t *testing.T, r *setRig) {
	ids := r.drafts(2)
	answer := ask(t, r.Agent(t, "ruled"), updateMany(each(publish, ids[0]), each(retitle, ids[1])), "held held")
	answer.says(t, "objects.1.cause", "Titles are an editor's.")
	shown, err := r.Operator().ShowApproval(t.Context(), operator.Named("operator"), answer.approval())
	testkit.Must(t, err)
	if items := shown.Held.Preview.Items; !strings.Contains(items[0].Why, "publish_posts") || !strings.Contains(items[1].Why, "Titles are an editor's.") {
		t.Errorf("the person is told %q and %q", items[0].Why, items[1].Why)
	}
}

func heldOnce(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "repeater"), r.drafts(3)
	message := updateMany(each(publish, ids[:2]...))
	var all sync.WaitGroup
	var got [3]string
	for i := range got {
		request := agent.Request(t, "POST", "/mcp", message)
		all.Go(func() {
			reply, _ := agent.Send(request)
			got[i] = answerIn(reply).approval()
		})
	}
	all.Wait()
	id := r.pending(t, "repeater")
	testkit.Equal(t, "the approvals of three calls at once", got, [3]string{id, id, id})
	alone := post(t, agent, toolCall("post-update", each(publish, ids[0])[0]))
	if !strings.Contains(alone.Text("result.content.0.text"), "held as approval "+id) {
		t.Errorf("one of the changes, sent alone, gets %s", alone.Body)
	}

	wider := ask(t, agent, updateMany(each(publish, ids[1:]...)), "held held")
	wider.says(t, "objects.0.approval", id)
	testkit.Equal(t, "pending", r.pending(t, "repeater"), id+" "+wider.approval())
	told(t, agent, id, "pending: pending pending")

	_, err := r.Operator().Reject(t.Context(), operator.Named("operator"), id, "Not yet.")
	testkit.Must(t, err)
	told(t, agent, id, "rejected: rejected rejected")
	ask(t, agent, message, "refused refused").says(t, "objects.0.cause", "Not yet.")

	// A set whose last change has been replaced no longer waits.
	r.Site.Direct(t, "administrator", "POST", "/wp-json/wp/v2/posts/"+ids[2], `{"content":"A person's words."}`)
	anew := ask(t, agent, updateMany(each(publish, ids[2])), "held")
	told(t, agent, wider.approval(), "void: void")
	testkit.Equal(t, "pending", r.pending(t, "repeater"), anew.approval())
	r.stored(t, "post_status", ids, "draft draft draft")
}

func countsOnce(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "capped"), r.drafts(7)
	ask(t, agent, updateMany(each(publish, ids[:3]...)), "held held held")
	ask(t, agent, updateMany(each(publish, ids[3:5]...)), "held held")
	ask(t, agent, updateMany(each(publish, ids[5]), each(retitle, ids[6])), "refused done").says(t, "objects.0.cause", "approvals.max_pending")
	gauges, err := r.Operator().Gauges(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "the gauge", gauges[slices.IndexFunc(gauges, func(a metrics.Agent) bool { return a.Name == "capped" })].Pending, 2)
	agent.Allowed(t, "GET", "/_gateway/v1/whoami", "")
	agent.Refused(t, enforce.RateLimited, "GET", "/_gateway/v1/whoami", "")
}

const lengthen = `"edits":[{"old_text":"a.example","new_text":"www.a.example"}]`

func answeredFromItsKey(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "keyed"), r.drafts(4)
	message := updateMany(each(lengthen, ids[:2]...), each(publish+","+lengthen, ids[2]), each(`"edits":[{"old_text":"absent","new_text":""}]`, ids[3]))
	id := ask(t, agent, message, "done done held refused", "Idempotency-Key", "k").approval()
	again := ask(t, agent, message, "done done held refused", "Idempotency-Key", "k")
	again.says(t, "objects.1.earlier", "true")
	testkit.Equal(t, "the approval", again.approval(), id)
	r.accept(t, id)
	told(t, agent, id, "accepted: accepted")
	ask(t, agent, message, "done done done refused", "Idempotency-Key", "k")
	r.stored(t, "post_content", ids, "www.a.example www.a.example www.a.example a.example")
	recorded := r.records(t, func(record audit.Record) bool { return strings.HasPrefix(record.Detail, "For post "+ids[3]+": ") })
	testkit.Equal(t, "records of the edit that did not fit", strings.Count(recorded, "deny"), 3)
}

func decidedOnce(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "racer"), r.drafts(3)
	id := ask(t, agent, updateMany(each(publish, ids...)), "held held held").approval()
	cfg, err := config.Load(r.ConfigPath)
	testkit.Must(t, err)
	second, err := proxy.New(t.Context(), cfg, proxy.Options{Visiting: true, Logger: slog.New(slog.DiscardHandler)})
	testkit.Must(t, err)
	defer second.Close()

	var all sync.WaitGroup
	var errs [3]error
	for i, o := range []*operator.Operator{r.Operator(), proxy.OperatorOf(second), r.Operator()} {
		all.Go(func() { _, errs[i] = o.Accept(t.Context(), operator.Named(fmt.Sprint("person ", i)), id, i+1) })
	}
	all.Wait()
	want, winners := []string{"publish", "publish", "publish"}, 0
	for i, err := range errs {
		if err == nil {
			want[i], winners = "draft", winners+1
		} else if !errors.Is(err, approval.ErrDecided) {
			t.Error(err)
		}
	}
	testkit.Equal(t, "winners", winners, 1)
	r.stored(t, "post_status", ids, strings.Join(want, " "))
}

func meetsABudget(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "spender"), r.drafts(4)
	id := ask(t, agent, updateMany(each(retitle, ids[0]), each(publish, ids[1:]...)), "done held held held").approval()
	_, err := r.Operator().Accept(t.Context(), operator.Named("operator"), id)
	testkit.WantError(t, err, "stays pending: Of 3 changes: 1 ran, 2 pending. The call was refused because the budget")
	told(t, agent, id, "pending: accepted pending pending")
	_, err = r.Operator().Accept(t.Context(), operator.Named("operator"), id, 1)
	testkit.WantError(t, err, "change 1 was sent to the site")
	ask(t, agent, updateMany(each(`"title":"newer"`, ids[0])), "refused").says(t, "next", "Do not try post "+ids[0]+" again for")
	_, err = r.Operator().Reject(t.Context(), operator.Named("operator"), id, "")
	testkit.Must(t, err)
	told(t, agent, id, "partial: accepted rejected rejected")
	r.stored(t, "post_status", ids, "draft publish draft draft")

	ids = r.drafts(4)
	answer := ask(t, r.Agent(t, "runaway"), updateMany(each(retitle, ids...)), "done refused not_reached not_reached")
	answer.says(t, "objects.1.cause", "now suspended")
	answer.says(t, "next", "until an operator resumes")
	r.stored(t, "post_title", ids, "new old old old")
}

func stopsWithTheSite(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "unlucky"), r.drafts(5)
	down := untidy.Answering(http.StatusServiceUnavailable, "<h1>Briefly unavailable for scheduled maintenance.</h1>", "Content-Type", "text/html", "Retry-After", "600")
	r.traps.Store(ids[3], down)
	answer := ask(t, agent, updateMany(each(publish, ids[:3]...), each(retitle, ids[3:]...)), "held held held failed not_reached")
	answer.says(t, "next", "not reached")
	r.stored(t, "post_title", ids, "old old old old old")

	r.traps.Store(ids[1], down)
	_, err := r.Operator().Accept(t.Context(), operator.Named("operator"), answer.approval())
	testkit.WantError(t, err, "stays pending")
	r.stored(t, "post_status", ids[:3], "publish draft draft")
	told(t, agent, answer.approval(), "pending: accepted pending pending")
	r.accept(t, answer.approval())
	told(t, agent, answer.approval(), "accepted: accepted accepted accepted")
	r.stored(t, "post_status", ids[:3], "publish publish publish")
}

func callerHangsUp(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "leaver"), r.drafts(4)
	message := updateMany(each(publish, ids[0]), each(lengthen, ids[1:3]...), each(publish, ids[3]))
	ctx, hangUp := context.WithCancel(t.Context())
	arrived, left := make(chan struct{}), make(chan struct{})
	r.traps.Store(ids[2], untidy.Layer(func(w http.ResponseWriter, request *http.Request, origin http.Handler) {
		close(arrived)
		<-left
		origin.ServeHTTP(w, request)
	}))
	request := agent.Request(t, "POST", "/mcp", message).WithContext(ctx)
	go func() {
		defer close(left)
		_, _ = agent.Send(request)
	}()
	select {
	case <-arrived:
	case <-left:
		t.Error("the call ended before its third object")
	}
	whileGrowing := r.pending(t, "leaver")
	hangUp()
	testkit.Equal(t, "pending while the set grows", whileGrowing, "")

	retry := ask(t, agent, message, "held done done held")
	testkit.Equal(t, "pending", r.pending(t, "leaver"), retry.approval())
	told(t, agent, retry.approval(), "pending: pending pending")
	voided := r.records(t, func(record audit.Record) bool { return strings.HasPrefix(record.Detail, "The tool call ended before") })
	testkit.Equal(t, "the record of the first call's holds", voided, "approval.void")
	r.stored(t, "post_content", ids[1:3], "www.a.example www.a.example")

	// Once the answer has arrived, the same call is a new one.
	ask(t, agent, message, "held done done held")
	r.stored(t, "post_content", ids[1:3], "www.www.a.example www.www.a.example")
}

func batchItemsLeftOut(t *testing.T, r *setRig) {
	agent, ids := r.Agent(t, "batcher"), r.drafts(3)
	item := func(id, fields string) string { return `{"path":"/wp/v2/posts/` + id + `","body":{` + fields + `}}` }
	items := `"requests":[` + strings.Join([]string{item(ids[0], retitle), item(ids[0], publish), item(ids[1], publish), item(ids[2], publish)}, ",") + `]`
	hold := func(body string) string {
		return agent.Refused(t, enforce.ApprovalRequired, "POST", "/wp-json/batch/v1", body).Text("data.approval.id")
	}
	_, err := r.Operator().Accept(t.Context(), operator.Named("operator"), hold(`{"validation":"require-all-validate",`+items+`}`), 3)
	testkit.WantError(t, err, "all of the batch or none")
	id := hold("{" + items + "}")
	_, err = r.Operator().Accept(t.Context(), operator.Named("operator"), id, 1)
	testkit.WantError(t, err, "change 2 builds on change 1")
	r.stored(t, "post_status", ids, "draft draft draft")

	// A choice outlasts a postponement, and the object of an item that is left out may change.
	_, err = r.Operator().Suspend(t.Context(), operator.Named("operator"), "batcher", "")
	testkit.Must(t, err)
	_, err = r.Operator().Accept(t.Context(), operator.Named("operator"), id, 3)
	testkit.WantError(t, err, "stays pending")
	_, err = r.Operator().Resume(t.Context(), operator.Named("operator"), "batcher")
	testkit.Must(t, err)
	told(t, agent, id, "pending: pending pending rejected pending")
	r.Site.Direct(t, "administrator", "POST", "/wp-json/wp/v2/posts/"+ids[1], `{"content":"A person's words."}`)
	r.accept(t, id)
	r.stored(t, "post_status", ids, "publish draft publish")
	told(t, agent, id, "partial: accepted accepted rejected accepted")
	r.stored(t, "post_title", ids, "new old old")
	agent.Allowed(t, "POST", "/wp-json/batch/v1", "{"+items+"}").WantFields(t, map[string]string{
		"responses.2.body.code": "gateway_approval_rejected", "responses.3.body.id": ids[2],
	})
	agent.Refused(t, enforce.ApprovalRejected, "POST", "/wp-json/wp/v2/posts/"+ids[1], "{"+publish+"}")
	agent.Refused(t, enforce.ApprovalRejected, "POST", "/wp-json/batch/v1", `{"requests":[`+item(ids[1], publish)+`]}`)
	testkit.Equal(t, "the records of item 4", r.records(t, func(record audit.Record) bool {
		return record.ApprovalID == id && record.Item == 4 && record.Phase == audit.Success
	}), "allow success "+ids[2])
}

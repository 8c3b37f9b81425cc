package events

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

func TestTheSignatureMatchesThePublishedVector(t *testing.T) {
	webhook := config.Webhook{Secret: config.NewSecret(secret)}
	testkit.Equal(t, "signature", sign(webhook.SigningKey(), "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)),
		"v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
}

func TestRetriesKeepTheIDAndBodyAndBackOffForADay(t *testing.T) {
	rc := newReceiver(t)
	rc.answerWith(status(500))
	webhook := rc.wanting(Accepted)
	r := newRig(t, webhook)
	o := r.open()
	o.Emit(Event{Kind: Accepted, Site: "blog", Agent: "writer", Summary: "Publish \"Hi\"\x1b\xff.", RequestID: "r1", ApprovalID: "a1", Operator: "ops", Outcome: "success"})
	for attempt, wait := 1, 2*time.Second; r.elapsed.Load() <= int64(24*time.Hour); attempt, wait = attempt+1, min(2*wait, time.Hour) {
		r.step(o)
		sentAt := strconv.FormatInt(r.now().Unix(), 10)
		r.advance(wait * 3 / 4)
		r.advance(-time.Millisecond)
		r.step(o)
		r.advance(wait/4 + time.Millisecond)
		got := rc.got()
		if len(got) != attempt {
			t.Fatalf("got %d attempts, want %d", len(got), attempt)
		}
		id, last := got[0].header.Get("webhook-id"), got[attempt-1]
		testkit.Equal(t, "id", last.header.Get("webhook-id"), id)
		testkit.Equal(t, "timestamp", last.header.Get("webhook-timestamp"), sentAt)
		testkit.Equal(t, "signature", last.header.Get("webhook-signature"), sign(webhook.SigningKey(), id, sentAt, last.body))
		testkit.Equal(t, "body", string(last.body), `{"type":"accepted","timestamp":"2026-03-01T12:00:00Z","data":{"site":"blog","agent":"writer",`+
			`"summary":"Publish \"Hi\"\\x1b`+"\ufffd"+`.","request_id":"r1","approval_id":"a1","operator":"ops","outcome":"success",`+
			`"url":"https://console.example/approvals/a1","review_url":"https://console.example/approvals/a1","count":1}}`)
	}
	r.step(o)
	testkit.Equal(t, "attempts", len(rc.got()), 34)
	testkit.Equal(t, "failures reported", r.errs.Load(), 34)
	r.wantLogged(`webhook=webhooks[0] count=1 cause="they could not be delivered for a day"`)
}

func TestRetriesAreJittered(t *testing.T) {
	waits := map[time.Duration]bool{}
	for range 10 {
		waits[backOff(100)] = true
	}
	if len(waits) == 1 {
		t.Errorf("every wait is the same: %v", waits)
	}
}

func TestAReceiverThatAsksForAPauseIsSentNothingByAnyDeliverer(t *testing.T) {
	for name, row := range map[string]struct {
		answer http.HandlerFunc
		pause  time.Duration
	}{
		"seconds":    {status(429, "Retry-After", "120"), 2 * time.Minute},
		"a date":     {status(503, "Retry-After", "Sun, 01 Mar 2026 12:10:00 GMT"), 10 * time.Minute},
		"too long":   {status(429, "Retry-After", "99999999999999999999"), time.Hour},
		"nonsense":   {status(429, "Retry-After", "-5"), time.Second},
		"overloaded": {status(502), time.Second},
		"gone":       {status(410), time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			rc := newReceiver(t)
			rc.answerWith(row.answer)
			r := newRig(t, rc.wanting(Held))
			o := r.open()
			o.Emit(Event{Kind: Held, Summary: "first"})
			o.Emit(Event{Kind: Held, Summary: "second"})
			r.step(o)
			rc.answerWith(nil)
			r.advance(row.pause - time.Millisecond)
			r.step(r.open())
			testkit.Equal(t, "during the pause", rc.summaries(t), []string{"first"})
			r.advance(time.Second + time.Millisecond)
			r.step(o)
			testkit.Equal(t, "after it", rc.summaries(t), []string{"first", "first", "second"})
		})
	}
}

func TestARefusedEventDoesNotHoldUpTheNext(t *testing.T) {
	rc := newReceiver(t)
	rc.answerWith(status(400))
	r := newRig(t, rc.wanting(Held))
	o := r.open()
	o.Emit(Event{Kind: Held, Summary: "first"})
	o.Emit(Event{Kind: Held, Summary: "second"})
	r.step(o)
	testkit.Equal(t, "attempts", rc.summaries(t), []string{"first", "second"})
}

func TestAFailureIsLoggedWithItsCauseAndWithoutTheURL(t *testing.T) {
	answering := func(answer http.HandlerFunc) string {
		rc := newReceiver(t)
		rc.answerWith(answer)
		return rc.URL
	}
	elsewhere := newReceiver(t)
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	slow := answering(silence)
	urls := map[string]string{
		"redirects are not followed": answering(status(307, "Location", elsewhere.URL+"/hunter2")),
		"it answered 404":            answering(http.NotFound),
		"did not answer in time":     slow,
		"unknown authority":          untrusted.URL,
		"speaks plain HTTP":          strings.Replace(answering(nil), "http", "https", 1),
		"without a valid answer":     answering(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	}
	closed := newReceiver(t)
	closed.Close()
	urls["connection refused"] = closed.URL
	r := newRig(t)
	o := r.open()
	for cause, url := range urls {
		o.sender.client.Timeout = sendTimeout
		if url == slow {
			o.sender.client.Timeout = 50 * time.Millisecond
		}
		r.configure(config.Webhook{URL: config.NewSecret(url + "/hunter2"), Events: []string{"held"}})
		o.Emit(Event{Kind: Held})
		r.step(o)
		r.wantLogged(cause)
	}
	if got := r.logged(); strings.Contains(got, "hunter2") || strings.Contains(got, "127.0.0.1") {
		t.Errorf("the log names a URL:\n%s", got)
	}
	testkit.Equal(t, "redirected requests", len(elsewhere.got()), 0)
	testkit.Equal(t, "successes", r.successes.Load(), 0)
}

func TestASilentReceiverDelaysNoOther(t *testing.T) {
	silent, sound := newReceiver(t), newReceiver(t)
	silent.answerWith(silence)
	r := newRig(t, silent.wanting(Held), sound.wanting(Held))
	o := r.open()
	r.serve(o)
	o.Emit(Event{Kind: Held})
	silent.await(t, 1)
	o.Emit(Event{Kind: Held})
	sound.await(t, 2)
	testkit.Equal(t, "attempts that have failed", r.errs.Load(), 0)
}

func TestDeliverersThatShareAStoreSendEachEventOnceAndInOrder(t *testing.T) {
	rc := newReceiver(t)
	r := newRig(t, rc.wanting(Executed))
	o := r.open()
	for _, deliverer := range []*Outbox{o, r.open(), r.open()} {
		r.serve(deliverer)
	}
	var want []string
	for i := range 3 * mostPerTurn {
		want = append(want, fmt.Sprint(i))
		o.Emit(Event{Kind: Executed, Summary: want[i]})
	}
	rc.await(t, len(want))
	testkit.Equal(t, "summaries", rc.summaries(t), want)
}

func TestACrashedDeliverersEventsAreSentWhenItsLeaseEnds(t *testing.T) {
	rc := newReceiver(t)
	webhook := rc.wanting(Held)
	r := newRig(t, webhook)
	o := r.open()
	o.Emit(Event{Kind: Held})
	testkit.Must(t, o.flush())
	_, err := o.state.Store.ClaimMessages(t.Context(), store.Lease{Webhook: addressOf(webhook), Holder: "crashed", Until: r.now().Add(leaseLength)}, r.now(), 1)
	testkit.Must(t, err)
	r.step(o)
	testkit.Equal(t, "requests during the lease", len(rc.got()), 0)
	r.advance(leaseLength)
	r.step(o)
	testkit.Equal(t, "requests after it", len(rc.got()), 1)
}

func TestASlowReceiversTurnEndsWithinItsLease(t *testing.T) {
	rc := newReceiver(t)
	r := newRig(t, rc.wanting(Held))
	o, other := r.open(), r.open()
	rc.answerWith(func(http.ResponseWriter, *http.Request) {
		r.advance(sendTimeout - time.Second)
		r.step(other)
	})
	want := strings.Fields("1 2 3 4 5 6 7 8")
	for _, summary := range want {
		o.Emit(Event{Kind: Held, Summary: summary})
	}
	r.step(o)
	testkit.Equal(t, "summaries", rc.summaries(t), want)
}

func TestStoppingInMidAttemptLeavesTheEventForTheNextDelivererAtOnce(t *testing.T) {
	rc := newReceiver(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rc.answerWith(func(w http.ResponseWriter, r *http.Request) { stop(); silence(w, r) })
	r := newRig(t, rc.wanting(Held))
	o := r.open()
	o.Emit(Event{Kind: Held})
	o.Deliver(ctx)
	rc.answerWith(nil)
	r.step(r.open())
	testkit.Equal(t, "successes and failures", []int64{r.successes.Load(), r.errs.Load()}, []int64{1, 0})
}

func TestWaitingEventsFollowTheirWebhookThroughAReload(t *testing.T) {
	kept, removed := newReceiver(t), newReceiver(t)
	r := newRig(t, removed.wanting(Held), kept.wanting(Held))
	o := r.open()
	o.Emit(Event{Kind: Held})
	testkit.Must(t, o.flush())
	rotated := kept.wanting(Held)
	rotated.Secret = config.NewSecret("whsec_" + strings.Repeat("A", 32))
	r.configure(rotated)
	r.step(o)
	got := kept.got()[0]
	testkit.Equal(t, "signature", got.header.Get("webhook-signature"),
		sign(make([]byte, 24), got.header.Get("webhook-id"), got.header.Get("webhook-timestamp"), got.body))
	r.advance(giveUpAfter + time.Second)
	r.step(o)
	testkit.Equal(t, "requests to the removed webhook", len(removed.got()), 0)
	r.wantLogged("webhook=removed count=1")
}

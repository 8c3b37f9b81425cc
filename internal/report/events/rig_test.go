package events

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/test/testkit"
)

// secret is that of the test vector in Standard Webhooks' reference libraries.
const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

// rig is one state directory with its configuration, clock and log.
type rig struct {
	t               testing.TB
	dir             string
	elapsed         atomic.Int64
	successes, errs atomic.Int64

	mu       sync.Mutex
	webhooks []config.Webhook
	log      bytes.Buffer
}

func newRig(t testing.TB, webhooks ...config.Webhook) *rig {
	return &rig{t: t, dir: t.TempDir(), webhooks: webhooks}
}

func (r *rig) now() time.Time {
	return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(r.elapsed.Load()))
}

func (r *rig) advance(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) wantLogged(text string) {
	r.t.Helper()
	if !strings.Contains(r.logged(), text) {
		r.t.Errorf("the log lacks %q:\n%s", text, r.logged())
	}
}

func (r *rig) configure(webhooks ...config.Webhook) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.webhooks = webhooks
}

func (r *rig) configured() []config.Webhook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.webhooks
}

// open stands for one more process.
func (r *rig) open() *Outbox {
	return r.openWith(Options{
		Webhooks: r.configured, Now: r.now, Log: slog.New(slog.NewTextHandler(r, nil)),
		ConsoleURL: func() string { return "https://console.example" },
		OnDelivery: func(ok bool) { map[bool]*atomic.Int64{true: &r.successes, false: &r.errs}[ok].Add(1) },
	})
}

func (r *rig) openWith(options Options) *Outbox {
	s, err := state.Open(r.t.Context(), config.State{Dir: r.dir})
	testkit.Must(r.t, err)
	o := NewOutbox(s, options)
	r.t.Cleanup(func() { testkit.Must(r.t, o.Close()); testkit.Must(r.t, s.Close()) })
	return o
}

// step does at once all that the outbox would do in the next moments.
func (r *rig) step(o *Outbox) {
	r.t.Helper()
	testkit.Must(r.t, o.flush())
	testkit.Must(r.t, o.tidy(r.t.Context()))
	for _, webhook := range r.configured() {
		testkit.Must(r.t, o.drain(r.t.Context(), addressOf(webhook)))
	}
}

// serve runs Deliver until the test ends.
func (r *rig) serve(o *Outbox) {
	var running sync.WaitGroup
	running.Go(func() { o.Deliver(r.t.Context()) })
	r.t.Cleanup(running.Wait)
}

type request struct {
	header http.Header
	body   []byte
}

// receiver records requests, and answers 200 unless it is told otherwise.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
	answer   http.HandlerFunc
}

func newReceiver(t testing.TB) *receiver {
	rc := &receiver{}
	rc.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		rc.mu.Lock()
		rc.requests = append(rc.requests, request{r.Header, body})
		answer := rc.answer
		rc.mu.Unlock()
		if answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(rc.Close)
	return rc
}

func (rc *receiver) answerWith(answer http.HandlerFunc) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	rc.answer = answer
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
	}
}

func silence(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (rc *receiver) got() []request {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clone(rc.requests)
}

func (rc *receiver) await(t *testing.T, requests int) {
	t.Helper()
	testkit.Within(t, 10*time.Second, fmt.Sprint(requests, " requests"), func() bool { return len(rc.got()) >= requests })
}

func (rc *receiver) payloads(t *testing.T) (payloads []payload) {
	for _, r := range rc.got() {
		var p payload
		testkit.Must(t, json.Unmarshal(r.body, &p))
		payloads = append(payloads, p)
	}
	return payloads
}

func (rc *receiver) summaries(t *testing.T) (summaries []string) {
	for _, p := range rc.payloads(t) {
		summaries = append(summaries, p.Data.Summary)
	}
	return summaries
}

func (rc *receiver) wanting(kinds ...Kind) config.Webhook {
	webhook := config.Webhook{URL: config.NewSecret(rc.URL + "/hunter2"), Secret: config.NewSecret(secret), Format: config.StandardFormat}
	for _, kind := range kinds {
		webhook.Events = append(webhook.Events, string(kind))
	}
	return webhook
}

package main

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/testkit"
)

// event is what a webhook is sent.
type event struct {
	Type string `json:"type"`
	Data struct {
		Agent      string `json:"agent"`
		Summary    string `json:"summary"`
		ApprovalID string `json:"approval_id"`
		URL        string `json:"url"`
		ReviewURL  string `json:"review_url"`
	} `json:"data"`
}

// webhook is the operator's receiver, on loopback. It keeps the events that are properly signed.
type webhook struct {
	*httptest.Server
	key []byte

	mu     sync.Mutex
	unread []event
}

func startWebhook() *webhook {
	w := &webhook{key: []byte(rand.Text())}
	w.Server = httptest.NewServer(w)
	return w
}

func (w *webhook) secret() string { return "whsec_" + base64.StdEncoding.EncodeToString(w.key) }

func (w *webhook) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	mac := hmac.New(sha256.New, w.key)
	mac.Write(fmt.Appendf(nil, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body))
	signature := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	var e event
	if err != nil || !hmac.Equal([]byte(signature), []byte(r.Header.Get("Webhook-Signature"))) || json.Unmarshal(body, &e) != nil {
		reply.WriteHeader(http.StatusBadRequest)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unread = append(w.unread, e)
}

// notified waits for an event about the agent, and prints it.
func (s *stage) notified(ctx context.Context, kind, agent string) (found event, err error) {
	w := s.webhook
	if err := testkit.Await(ctx, "the webhook", func() (bool, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.IndexFunc(w.unread, func(e event) bool { return e.Type == kind && e.Data.Agent == agent })
		if i >= 0 {
			found = w.unread[i]
			w.unread = slices.Delete(w.unread, i, i+1)
		}
		return i >= 0, nil
	}); err != nil {
		return found, fmt.Errorf("the webhook was sent no signed %q about %s: %w", kind, agent, err)
	}
	s.say("Webhook, %s: %s\n  %s", kind, found.Data.Summary, found.Data.URL)
	return found, nil
}

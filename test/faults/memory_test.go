package faults

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

// tooLargeToShare is a body or a reply of which the gateway holds one at a time.
const tooLargeToShare = 16<<20 - 1024

// announce sends a large body's headers and none of its bytes. asked is closed once the gateway has room for it.
func (c client) announce(t *testing.T, token string) (asked <-chan struct{}, replied <-chan gatewaytest.Reply) {
	body, rest := io.Pipe()
	t.Cleanup(func() { rest.Close() })
	continued, replies := make(chan struct{}), make(chan gatewaytest.Reply, 1)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(continued) }})
	request, err := http.NewRequestWithContext(ctx, "POST", c.url+posts, body)
	testkit.Must(t, err)
	request.ContentLength = tooLargeToShare
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Expect": {"100-continue"}}
	go func() { replies <- read(c.RoundTrip(request)) }()
	return continued, replies
}

func wantNoRoom(t *testing.T, what string, reply gatewaytest.Reply) {
	t.Helper()
	if reply.Status != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" || !strings.Contains(string(reply.Body), "limits.in_flight") {
		t.Errorf("%s: got %v, want 429 with Retry-After", what, reply)
	}
}

func TestAnAgentsLargeCallsWaitOrAreRefusedAndHoldNobodyElseUp(t *testing.T) {
	g := install(t, "limits: {site_timeout: 10s}")
	g.start(t)
	filler := strings.Repeat("x", tooLargeToShare)
	c := g.client(t, http1)
	g.wp.Through(t, untidy.Rewriting(func(_ *http.Request, reply *httptest.ResponseRecorder) {
		if !strings.Contains(reply.Body.String(), `"Large"`) {
			return
		}
		padded := strings.Replace(reply.Body.String(), `"Large"`, `"`+filler+filler[:4<<20]+`"`, 1)
		reply.Body.Reset()
		reply.Body.WriteString(padded)
	}))
	large := posts + "/" + c.do(t.Context(), g.person, "POST", posts+"?_fields=id", titled("Large")).Text("id") + "?_fields=id,title"

	t.Run("bodies", func(t *testing.T) {
		before := g.wp.Fingerprint(t)
		asked, stalled := g.client(t, http2).announce(t, g.writer)
		<-asked
		var calls sync.WaitGroup
		for target, body := range map[string]string{
			posts:               titled(filler),
			"/wp-json/batch/v1": `{"requests":[{"path":"/wp/v2/posts","body":` + titled(filler) + `}]}`,
			"/mcp":              `{"jsonrpc":"2.0","method":"ping","id":"` + filler + `"}`,
		} {
			calls.Go(func() { wantNoRoom(t, target, c.do(t.Context(), g.writer, "POST", target, body)) })
		}
		// Those that wait must not use up the buffer of a connection that a small body needs.
		multiplexed := g.client(t, http2)
		wantStatus(t, multiplexed.do(t.Context(), g.writer, "GET", posts+"?_fields=id", ""), http.StatusOK)
		body, refused := titled(filler), make(chan gatewaytest.Reply, 20)
		for range cap(refused) {
			go func() { refused <- multiplexed.do(t.Context(), g.writer, "POST", posts, body) }()
		}
		wantNoRoom(t, "a stream", <-refused)
		wantStatus(t, multiplexed.do(t.Context(), g.writer, "POST", "/mcp", `{"jsonrpc":"2.0","method":"ping","id":1}`), http.StatusOK)
		for range cap(refused) - 1 {
			wantNoRoom(t, "a stream", <-refused)
		}
		calls.Wait()

		other := c.do(t.Context(), g.neighbour, "POST", "/wp-json/wp/v2/settings", titled(filler))
		wantRefusal(t, other, enforce.CapabilityNotPermitted, "manage_options")
		if !t.Failed() {
			wantRefusal(t, <-stalled, enforce.Unavailable, "limits.in_flight", "Retry-After")
		}
		if g.wp.Fingerprint(t) != before {
			t.Error("the database changed")
		}
	})

	t.Run("replies", func(t *testing.T) {
		leaveUnread := func(protocol string) (readAtLast func() gatewaytest.Reply) {
			response, err := g.client(t, protocol).open(t.Context(), g.person, "GET", large, nil)
			testkit.Must(t, err)
			t.Cleanup(func() { response.Body.Close() })
			testkit.Equal(t, "the unread reply's status", response.StatusCode, http.StatusOK)
			return func() gatewaytest.Reply { return read(response, nil) }
		}
		unread := leaveUnread(http1)
		wantNoRoom(t, "a second read", c.do(t.Context(), g.person, "GET", large, ""))
		// The reply to a write is not given up for one that nobody reads.
		wantStatus(t, c.do(t.Context(), g.person, "POST", posts+"?_fields=id,title", titled("Large")), http.StatusCreated)
		wantStatus(t, unread(), 0)

		unread = leaveUnread(http2)
		wantStatus(t, c.do(t.Context(), g.writer, "GET", large, ""), http.StatusOK)
		wantStatus(t, unread(), 0)
	})
}

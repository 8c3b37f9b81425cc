package faults

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

// capped is a gateway in this process, whose site runs one call and lets one wait.
type capped struct {
	*gatewaytest.Gateway
	wp             *untidy.Site
	config         gatewaytest.Config
	writer, reader *gatewaytest.Agent
}

func startCapped(t *testing.T) *capped {
	wp := untidy.Open(t)
	c := &capped{wp: wp, config: gatewaytest.Config{URL: wp.Front, Site: "max_running: 1\nmax_waiting: 1", Agents: `
writer: {user: administrator, grant: [edit_posts], tools: {allow: [post.update]}, budgets: [{limit: 100, per: 1h}]}
reader: {user: subscriber}`}}
	c.Gateway = gatewaytest.Start(t, wp.Site, c.config)
	c.writer, c.reader = c.Agent(t, "writer"), c.Agent(t, "reader")
	c.writer.Allowed(t, "GET", posts, "")
	c.reader.Allowed(t, "GET", posts, "")
	return c
}

func begin(ctx context.Context, t *testing.T, agent *gatewaytest.Agent, method, target, body string) <-chan gatewaytest.Reply {
	request, replies := agent.Request(t, method, target, body).WithContext(ctx), make(chan gatewaytest.Reply, 1)
	go func() {
		reply, _ := agent.Send(request)
		replies <- reply
	}()
	return replies
}

// occupy has the reader take the slot. Like PHP, the site works on whether or not anybody waits for it.
func (c *capped) occupy(ctx context.Context, t *testing.T) (finish func()) {
	arrived := make(chan struct{})
	working, finish := context.WithCancel(t.Context())
	c.wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if strings.Contains(r.RequestURI, "occupy") {
			close(arrived)
			<-working.Done()
		} else if working.Err() == nil {
			t.Errorf("%s reached the site beside the call that has the slot", r.RequestURI)
		}
		origin.ServeHTTP(w, r)
	})
	begin(ctx, t, c.reader, "GET", posts+"?search=occupy", "")
	<-arrived
	return finish
}

// enqueue sends two writes. Once one has been refused, the other surely waits.
func (c *capped) enqueue(ctx context.Context, t *testing.T) (refused gatewaytest.Reply, waiting <-chan gatewaytest.Reply) {
	first, second := begin(ctx, t, c.writer, "POST", posts, titled("Queued 1")), begin(ctx, t, c.writer, "POST", posts, titled("Queued 2"))
	select {
	case refused = <-first:
		waiting = second
	case refused = <-second:
		waiting = first
	}
	wantRefusal(t, refused, enforce.SiteUnavailable, "max_waiting", "Nothing was changed", "Retry-After")
	return refused, waiting
}

func (c *capped) wantCreated(t *testing.T, want int) {
	t.Helper()
	stored := len(c.wp.Rows(t, "SELECT 1 FROM wp_posts WHERE post_title LIKE 'Queued%' AND post_type = 'post'"))
	if stored != want {
		t.Errorf("%d posts were created, want %d", stored, want)
	}
}

func TestACallPastTheCapIsRefusedAndCostsNothing(t *testing.T) {
	c := startCapped(t)
	finish := c.occupy(t.Context(), t)
	refused, waiting := c.enqueue(t.Context(), t)
	if refused.Status != http.StatusBadGateway || refused.Header.Get("Retry-After") != "5" {
		t.Errorf("%v, with %v", refused, refused.Header)
	}
	if records := c.Records(t, refused); len(records) != 1 || records[0].Decision != audit.Deny || records[0].Phase != "" {
		t.Errorf("recorded as %+v", records)
	}
	c.writer.Refused(t, enforce.SiteUnavailable, "POST", posts+"/{own_draft_post}", titled("Needs a look-up"))
	c.writer.Refused(t, enforce.CapabilityNotPermitted, "GET", "/wp-json/wp/v2/settings", "")
	tool := c.writer.Do(t, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"post-list"}}`)
	if text := tool.Text("result.content.0.text"); !strings.Contains(text, "Do not try again for 5s") {
		t.Errorf("the tool says %v", tool)
	}
	finish()
	wantStatus(t, <-waiting, http.StatusCreated)
	c.wantCreated(t, 1)
	if whoami := c.writer.Allowed(t, "GET", "/_gateway/v1/whoami", ""); whoami.Text("budgets.0.remaining") != "99" {
		t.Errorf("%s", whoami.Body)
	}
}

func TestHangingUpLeavesTheQueueButFreesNoSlot(t *testing.T) {
	c := startCapped(t)
	ctx, hangUp := context.WithCancel(t.Context())
	finish := c.occupy(ctx, t)
	c.enqueue(ctx, t)
	hangUp()
	testkit.Eventually(t, "the write to leave", func() bool {
		for entry := range audit.List(t.Context(), c.State.AuditDir, audit.Filter{}) {
			if entry.Reason == string(enforce.CallerLeft) && entry.Write {
				return true
			}
		}
		return false
	})
	_, waiting := c.enqueue(t.Context(), t)
	finish()
	wantStatus(t, <-waiting, http.StatusCreated)
	c.wantCreated(t, 1)
}

func TestASuspensionStopsAWriteThatWaits(t *testing.T) {
	c := startCapped(t)
	finish := c.occupy(t.Context(), t)
	_, waiting := c.enqueue(t.Context(), t)
	_, err := c.Operator().Suspend(t.Context(), operator.Named(control.Gateway), "writer", "It floods the site.")
	testkit.Must(t, err)
	finish()
	wantRefusal(t, <-waiting, enforce.AgentSuspended, "suspended")
	c.wantCreated(t, 0)
}

func TestTheCapHoldsAcrossAReloadWhichBindsWhatWaits(t *testing.T) {
	c := startCapped(t)
	finish := c.occupy(t.Context(), t)
	_, waiting := c.enqueue(t.Context(), t)
	c.config.Agents = strings.Replace(c.config.Agents, "[edit_posts]", "[upload_files]", 1)
	c.Reconfigure(t, c.config)
	later := begin(t.Context(), t, c.reader, "GET", posts, "")
	c.Records(t, c.reader.Do(t, "GET", "/wp-login.php", "")) // time enough for a request that ignores the cap to arrive
	finish()
	wantRefusal(t, <-waiting, enforce.CapabilityNotPermitted, "edit_posts")
	wantStatus(t, <-later, http.StatusOK)
	c.wantCreated(t, 0)
}

func TestOneSlotServesLookUpsLocksAndDescriptionsWithoutDeadlock(t *testing.T) {
	c := startCapped(t)
	var underWay atomic.Int32
	c.wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		untidy.Rewriting(func(*http.Request, *httptest.ResponseRecorder) {})(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if underWay.Add(1) > 1 {
				t.Errorf("%s reached the site beside another request", r.RequestURI)
			}
			defer underWay.Add(-1)
			origin.ServeHTTP(w, r)
		}))
	})
	c.config.Site = "max_running: 1"
	c.Reconfigure(t, c.config)
	const draft = "/wp/v2/posts/{own_draft_post}"
	var replies []<-chan gatewaytest.Reply
	for i := range 2 {
		replies = append(replies,
			begin(t.Context(), t, c.reader, "GET", posts+"?_embed", ""),
			begin(t.Context(), t, c.writer, "POST", "/wp-json"+draft+"?_fields=id", titled(fmt.Sprint("Edit ", i))),
			begin(t.Context(), t, c.writer, "POST", "/wp-json/batch/v1", fmt.Sprintf(
				`{"requests":[{"path":%q,"body":{"excerpt":"%d"}},{"path":"/wp/v2/posts","body":{"title":"Queued"}}]}`, draft, i)),
			begin(t.Context(), t, c.writer, "POST", "/mcp", fmt.Sprintf(
				`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"post-update","arguments":{"id":{own_draft_post},"title":"Tool %d"}}}`, i)),
		)
	}
	for i, replied := range replies {
		if reply := <-replied; reply.Status/100 != 2 || reply.Get("error") != nil || reply.Get("result.isError") != nil {
			t.Errorf("call %d: %v", i, reply)
		}
		if i == 1 {
			c.Reconfigure(t, c.config)
		}
	}
	c.wantCreated(t, 2)
}

package mcp_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

// setRig is a gateway before a site that has many drafts, and whose next write to one of them a test can intercept.
type setRig struct {
	*gatewaytest.Gateway
	unused []string
	// traps holds, by the id of a post, the untidy.Layer that gets its next write.
	traps  sync.Map
	mu     sync.Mutex
	events []string
}

// startSets gives each agent the right to edit drafts and to ask for publishing, and then its own further keys.
func startSets(t *testing.T, top string, agents map[string]string) *setRig {
	t.Helper()
	r, site := new(setRig), untidy.Open(t)
	site.Through(t, func(w http.ResponseWriter, request *http.Request, origin http.Handler) {
		if request.Method == http.MethodPost {
			if trap, ok := r.traps.LoadAndDelete(path.Base(cmp.Or(request.URL.Query().Get("rest_route"), request.URL.Path))); ok {
				trap.(untidy.Layer)(w, request, origin)
				return
			}
		}
		origin.ServeHTTP(w, request)
	})
	r.unused = strings.Fields(string(site.PHP(t, `for ($i = 0; $i < 50; $i++) {
		echo wp_insert_post(['post_title' => 'old', 'post_content' => 'a.example', 'post_author' => get_user_by('login', 'administrator')->ID]), ' ';
	}`, nil)))
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		event := gatewaytest.Reply{Body: body}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event.Text("data.approval_id")+" "+event.Text("type"))
	}))
	t.Cleanup(receiver.Close)
	c := gatewaytest.Config{URL: site.Front, Top: fmt.Sprintf("%s\nwebhooks: [{url: %q, secret: whsec_%s}]", top, receiver.URL, strings.Repeat("test", 8))}
	for name, keys := range agents {
		c.Agents += name + ": {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts], tools: {allow: [post.update, post.update_many]}, " + keys + "}\n"
	}
	r.Gateway = gatewaytest.Start(t, site.Site, c)
	return r
}

func (r *setRig) drafts(n int) (ids []string) {
	ids, r.unused = r.unused[:n], r.unused[n:]
	return ids
}

const (
	publish = `"status":"publish"`
	retitle = `"title":"new"`
)

// each gives the entries that send the same fields to each post.
func each(fields string, ids ...string) (entries []string) {
	for _, id := range ids {
		entries = append(entries, fmt.Sprintf(`{"id":%s,%s}`, id, fields))
	}
	return entries
}

func updateMany(entries ...[]string) string {
	return toolCall("post-update_many", `{"updates":[`+strings.Join(slices.Concat(entries...), ",")+`]}`)
}

// setAnswer is the text of a tool's result, which is JSON whether or not it is an error.
type setAnswer struct {
	gatewaytest.Reply
	isError bool
}

func answerIn(reply gatewaytest.Reply) setAnswer {
	return setAnswer{gatewaytest.Reply{Body: []byte(reply.Text("result.content.0.text"))}, reply.Text("result.isError") == "true"}
}

// ask sends a tool call, and wants those outcomes.
func ask(t *testing.T, agent *gatewaytest.Agent, message, outcomes string, header ...string) setAnswer {
	t.Helper()
	reply := post(t, agent, message, header...)
	answer := answerIn(reply)
	if got := strings.Join(answer.Column("objects", "outcome"), " "); got != outcomes {
		t.Fatalf("the outcomes are %q, want %q, in %s", got, outcomes, reply.Body)
	}
	return answer
}

func (a setAnswer) approval() string { return a.Text("approval.id") }

func (a setAnswer) says(t *testing.T, path, words string) {
	t.Helper()
	if !strings.Contains(a.Text(path), words) {
		t.Errorf("%s lacks %q in %s", path, words, a.Body)
	}
}

// stored wants the posts to have those values in a column.
func (r *setRig) stored(t *testing.T, column string, ids []string, want string) {
	t.Helper()
	rows := r.Site.Rows(t, "SELECT "+column+" FROM wp_posts WHERE ID IN ("+strings.Join(ids, ",")+") ORDER BY ID")
	testkit.Equal(t, column, strings.Join(slices.Concat(rows...), " "), want)
}

// told wants the agent to be told that status of an approval, and those outcomes of its changes.
func told(t *testing.T, agent *gatewaytest.Agent, id, want string) gatewaytest.Reply {
	t.Helper()
	view := agent.Allowed(t, "GET", "/_gateway/v1/approvals/"+id, "")
	if got := view.Text("status") + ": " + strings.Join(view.Column("items", "outcome"), " "); got != want {
		t.Errorf("the agent is told %q, want %q, in %s", got, want, view.Body)
	}
	return view
}

func (r *setRig) accept(t *testing.T, id string, leaveOut ...int) {
	t.Helper()
	_, err := r.Operator().Accept(t.Context(), operator.Named("operator"), id, leaveOut...)
	testkit.Must(t, err)
}

// pending lists the ids that a person sees waiting for the agent.
func (r *setRig) pending(t *testing.T, agent string) string {
	t.Helper()
	all, err := r.Operator().PendingApprovals(t.Context(), operator.Named("operator"))
	testkit.Must(t, err)
	var ids []string
	for _, a := range all {
		if a.Agent == agent {
			ids = append(ids, a.ID)
		}
	}
	return strings.Join(ids, " ")
}

// records describes the audit records that match, one a line.
func (r *setRig) records(t *testing.T, matches func(audit.Record) bool) string {
	t.Helper()
	r.Records(t, r.Agent(t, "mixed").Do(t, "GET", "/_gateway/v1/whoami", "")) // It waits for the log.
	var lines []string
	for entry, err := range audit.List(t.Context(), r.State.AuditDir, audit.Filter{}) {
		if testkit.Must(t, err); matches(entry.Record) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(cmp.Or(entry.Action, string(entry.Decision)), " ", entry.Phase, " ", strings.TrimPrefix(entry.Route, "/wp/v2/posts/"))), " "))
		}
	}
	return strings.Join(lines, "\n")
}

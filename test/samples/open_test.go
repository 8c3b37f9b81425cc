package samples

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestEverySampleStillWorks(t *testing.T) {
	samples, err := filepath.Glob("testdata/v*")
	if err != nil || len(samples) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	for _, dir := range samples {
		t.Run(filepath.Base(dir), func(t *testing.T) { check(t, wptest.Open(t), dir) })
	}
}

// check serves a copy of a sample, and uses each thing in it.
func check(t *testing.T, site *wptest.Site, dir string) {
	t.Helper()
	s := sample{dir: t.TempDir()}
	testkit.Must(t, os.CopyFS(s.dir, os.DirFS(dir)))
	s.loadDump(t)
	text, err := os.ReadFile(filepath.Join(s.dir, "handles.json"))
	testkit.Must(t, err)
	var h handles
	testkit.Must(t, json.Unmarshal(text, &h))
	if h.Editor != nil {
		h.Editor.check(t, s.settings())
	}
	g := s.start(t, site)
	holder := func(token string) *gatewaytest.Agent { return &gatewaytest.Agent{Gateway: g, Token: token} }

	summary, _, err := g.State.VerifyAudit(t.Context())
	if err != nil || summary.Chains != 2 || summary.Files <= 2 || summary.Headless != nil || summary.Expired.IsZero() {
		t.Errorf("the audit log: %+v, %v", summary, err)
	}
	holder(h.Revoked).Refused(t, enforce.PrincipalUnavailable, http.MethodGet, posts, "")
	holder(h.Looper).Refused(t, enforce.AgentSuspended, http.MethodGet, posts, "")
	holder(h.Narrowed).Refused(t, enforce.CapabilityNotPermitted, http.MethodPost, posts, `{"title":"No"}`)
	checkChange(t, g)
	if h.Set != "" {
		shown, err := g.Operator().ShowApproval(t.Context(), operator.Named("operator"), h.Set)
		if err != nil || !shown.Waits() || len(shown.Held.Preview.Items) != 2 {
			t.Errorf("the pending set: %+v, %v", shown, err)
		}
	}

	writer := holder(h.Token)
	if reply := writer.Allowed(t, http.MethodGet, "/_gateway/v1/approvals/"+h.Rejected, ""); !strings.Contains(string(reply.Body), "Not today.") {
		t.Errorf("the rejected approval: %v", reply)
	}
	for id, want := range map[string]string{h.Pending: `"Held"`, h.Upload: `"filesize":13`} {
		a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id)
		testkit.Must(t, err)
		if reply := writer.Allowed(t, http.MethodGet, "/_gateway/v1/approvals/"+id, ""); a.Status != approval.Accepted || !strings.Contains(string(reply.Body), want) {
			t.Errorf("the pending approval is %s: %s", a.Status, reply.Body)
		}
	}
	// The sample had spent one write of four.
	writer.Allowed(t, http.MethodPost, posts, `{"title":"Fourth"}`)
	writer.Refused(t, enforce.BudgetExhausted, http.MethodPost, posts, `{"title":"Fifth"}`)
}

// checkChange reads the snapshots by planning an undo. The post itself is not on this site.
func checkChange(t *testing.T, g *gatewaytest.Gateway) {
	t.Helper()
	var changes []*undo.Change
	for change, err := range g.Operator().Journal.List(t.Context(), undo.Filter{}) {
		testkit.Must(t, err)
		changes = append(changes, change)
	}
	plan, err := g.Operator().PlanUndo(t.Context(), operator.Named("operator"), changes, nil)
	if err != nil || len(plan) != 1 || plan[0].Change.Title != "Drafted" || plan[0].State != undo.Ready {
		t.Errorf("the plan to undo the change: %+v, %v", plan, err)
	}
}

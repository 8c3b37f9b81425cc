package proxy_test

import (
	"os"
	"path/filepath"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestAReadThatGets503ForAFailingLogIsRecordedAsRefused(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	signals := t.TempDir()
	arrived, goOn := filepath.Join(signals, "arrived"), filepath.Join(signals, "go-on")
	g.Site.Plugin(t, "waiter", `add_filter('rest_post_query', function (array $query): array {
		touch('`+arrived+`');
		for ($i = 0; $i < 3000 && !file_exists('`+goOn+`'); $i++) {
			usleep(10000);
		}
		return $query;
	});`)
	drafter, dir := g.Agent(t, "drafter"), g.State.AuditDir
	expect(t, drafter, passes, "POST "+postsURL+` {"title":"so that the log has a file"}`)

	replies := make(chan gatewaytest.Reply)
	go func() { replies <- drafter.Do(t, "GET", postsURL, "") }()
	testkit.Eventually(t, "the read to reach the site", func() bool { _, err := os.Stat(arrived); return err == nil })
	testkit.Must(t, os.Rename(dir, dir+".moved"))
	testkit.Must(t, os.WriteFile(dir, nil, 0o600))
	testkit.Eventually(t, "the log to fail", func() bool { return g.AdminGet(t, "/readyz").Status == 503 })
	testkit.Must(t, os.WriteFile(goOn, nil, 0o600))
	reply := <-replies

	testkit.Must(t, os.Remove(dir))
	records := g.Records(t, reply)
	if r := records[0]; reply.Reason() != enforce.Unavailable || len(records) != 1 || r.Decision != audit.Deny || r.Status != 503 {
		t.Errorf("the agent got %v, and the log has %+v", reply, records)
	}
}

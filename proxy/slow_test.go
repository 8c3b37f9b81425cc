package proxy_test

import (
	"context"
	"io"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

// stall starts a request, and returns once the gateway has admitted it and asked for its body.
func stall(t *testing.T, agent *gatewaytest.Agent, target string, header ...string) (body *io.PipeWriter, reply <-chan gatewaytest.Reply) {
	t.Helper()
	request := agent.Request(t, "POST", target, "x", append(header, "Expect", "100-continue")...)
	request.Body, body = io.Pipe()
	request.ContentLength, request.GetBody = -1, nil
	asked, replies := make(chan struct{}), make(chan gatewaytest.Reply, 1)
	request = request.WithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(asked) }}))
	go func() {
		got, _ := agent.Send(request)
		replies <- got
	}()
	<-asked
	return body, replies
}

func TestWhatHappensWhileABodyArrivesBindsItsCall(t *testing.T) {
	const granted = "slow: {user: administrator, grant: [edit_posts]}"
	g := startWith(t, gatewaytest.Config{Agents: granted})
	for _, row := range []struct {
		meanwhile func(*gatewaytest.Agent)
		want      enforce.Reason
	}{
		{func(*gatewaytest.Agent) { g.Reconfigure(t, gatewaytest.Config{Agents: granted}) }, ""},
		{func(a *gatewaytest.Agent) {
			if _, err := g.State.Tokens.Revoke(t.Context(), a.TokenID); err != nil {
				t.Fatal(err)
			}
			testkit.Eventually(t, "the revocation", func() bool { return a.Do(t, "GET", whoamiURL, "").Status == 401 })
		}, enforce.PrincipalUnavailable},
		{func(*gatewaytest.Agent) { g.Reconfigure(t, gatewaytest.Config{Agents: "slow: {user: administrator}"}) }, enforce.CapabilityNotPermitted},
	} {
		agent, before := g.Agent(t, "slow"), g.Site.Fingerprint(t)
		body, replies := stall(t, agent, postsURL)
		row.meanwhile(agent)
		_, _ = io.WriteString(body, `{"title":"late"}`)
		_ = body.Close()
		if reply := <-replies; reply.Reason() != row.want || (g.Site.Fingerprint(t) == before) == (row.want == "") {
			t.Errorf("%v, want %q", reply, row.want)
		}
	}
}

// spooled adds up the uploads in a directory, which have no name there.
func spooled(dir string) (bytes int64) {
	open, _ := filepath.Glob("/proc/self/fd/*")
	for _, file := range open {
		target, _ := os.Readlink(file)
		if info, err := os.Stat(file); err == nil && strings.HasPrefix(target, filepath.Join(dir, "upload-")) {
			bytes += info.Size()
		}
	}
	return bytes
}

func TestAnAgentsUploadsUnderWayAreBoundedTogether(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Top: "limits: {upload: 1000}"})
	person, named := g.Agent(t, "person"), []string{"Content-Disposition", "attachment; filename=a.txt"}
	var bodies []*io.PipeWriter
	var replies []<-chan gatewaytest.Reply
	for i := range 2 {
		body, reply := stall(t, person, "/wp-json/wp/v2/media", named...)
		_, _ = io.WriteString(body, strings.Repeat(string(rune('a'+i)), 900))
		bodies, replies = append(bodies, body), append(replies, reply)
	}
	third := func() enforce.Reason {
		return person.Do(t, "POST", "/wp-json/wp/v2/users/me/application-passwords", strings.Repeat("c", 900), named...).Reason()
	}
	// If the third came first, it would be one of the others that is refused.
	testkit.Eventually(t, "both uploads to be on disk", func() bool { return spooled(g.State.Dir) == 2*900 })
	testkit.Equal(t, "the third's refusal", third(), enforce.RateLimited)
	for i, body := range bodies {
		_ = body.Close()
		<-replies[i]
	}
	testkit.Eventually(t, "the room to come back", func() bool { return third() == enforce.NeverAllowed })
}

func TestACallerThatHangsUpIsNotBlamedOnTheSite(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	person := g.Agent(t, "person")
	person.Allowed(t, "GET", postsURL, "")
	g.Site.Plugin(t, "slow", `add_filter('rest_post_query', function ($args) { update_option('asked', 1); sleep(1); return $args; });`)
	ctx, hangUp := context.WithCancel(t.Context())
	request := person.Request(t, "GET", postsURL, "").WithContext(ctx)
	go func() { _, _ = person.Send(request) }()
	testkit.Eventually(t, "the read", func() bool { return len(g.Site.Rows(t, "SELECT 1 FROM wp_options WHERE option_name = 'asked'")) > 0 })
	hangUp()
	testkit.Eventually(t, "its record", func() bool {
		for entry := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
			if entry.Reason == string(enforce.CallerLeft) {
				return true
			}
		}
		return false
	})
	if page := string(g.AdminGet(t, "/metrics").Body); !strings.Contains(page, `gateway_site_errors_total{reason="site_unavailable",site="blog"} 0`) {
		t.Error("the site was blamed")
	}
	person.Allowed(t, "GET", postsURL, "") // outlasts the abandoned request, so the site is idle for the next test
}

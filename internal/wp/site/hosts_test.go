package site_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/untidy"
)

func TestTheTrueCauseIsNamed(t *testing.T) {
	wp := untidy.Open(t)
	for cause, condition := range map[string]untidy.Condition{
		"a password of its own": untidy.Behind(untidy.Answering(http.StatusUnauthorized, "<html>401</html>", "WWW-Authenticate", `Basic realm="Staging"`)),
		"printed text before": func(t testing.TB, s *untidy.Site) {
			s.Plugin(t, "style", `add_filter('the_content', function (string $text): string { echo '<style>p{}</style>'; return $text; });`)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			condition(t, wp)
			g := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: "person: {user: administrator, auth_source: user}", URL: wp.Front})
			if reply := g.Agent(t, "person").Refused(t, enforce.SiteMisbehaved, "GET", posts+"/{own_publish_post}", ""); !strings.Contains(reply.Text("message"), cause) {
				t.Errorf("got %v", reply)
			}
		})
	}
}

func TestARouteThatAPluginRemovedIsNotFound(t *testing.T) {
	wp := untidy.Open(t)
	untidy.RemovedUsers(t, wp)
	admin := wp.Users["administrator"]
	g := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer, Users: fmt.Sprintf("administrator: {password: %q, id: %d, capabilities: [read]}", admin.Password, admin.ID)})
	for _, route := range []string{"/wp-json/wp/v2/users", "/wp-json/wp/v2/users/1"} {
		got, want := g.Agent(t, "writer").Do(t, "GET", route, ""), wp.Direct(t, "administrator", "GET", route, "")
		if got.Status != want.Status || !bytes.Equal(got.Body, want.Body) {
			t.Errorf("%s: got %v, and WordPress says %s", route, got, want.Body)
		}
	}
}

func TestASlowSiteHasItsWholeTimeOutToDescribeItself(t *testing.T) {
	wp := untidy.Open(t)
	var first sync.Once
	wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		first.Do(func() { time.Sleep(10500 * time.Millisecond) })
		origin.ServeHTTP(w, r)
	})
	g := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer, URL: wp.Front, Top: "limits: {site_timeout: 120s}"})
	g.Agent(t, "writer").Allowed(t, "GET", posts, "")
}

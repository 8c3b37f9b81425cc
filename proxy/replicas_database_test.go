package proxy_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestReadsMakeNoDatabaseQuery(t *testing.T) {
	database := pgtest.URL(t)
	g := startReplica(t, wptest.Open(t), database, "")
	agent := g.Agent(t, "budgeted")
	// A replica does these by the clock, whether or not anyone calls, and so only so often.
	periodic := regexp.MustCompile(`FROM revisions|FROM suspensions$|person_credentials|outbox|tallied_files|tallies|used_at|INTO activity|audit_heads|^(begin|commit|SET )|pg_advisory_xact_lock|set_config|transaction_read_only`)
	queries := func(calls func()) (made []string) {
		start, before := time.Now(), pgtest.Statements(t, database)
		calls()
		after := pgtest.Statements(t, database)
		for statement, count := range after {
			if count -= before[statement]; count > 0 && (!periodic.MatchString(statement) || count > 5+int(time.Since(start)/(100*time.Millisecond))) {
				made = append(made, fmt.Sprint(count, " × ", statement))
			}
		}
		return made
	}
	// Until the replica's next poll has seen a new token, it asks about it.
	testkit.Eventually(t, "the token to be known", func() bool { return queries(func() { agent.Allowed(t, "GET", postsURL, "") }) == nil })
	if made := queries(func() {
		for range 5 {
			agent.Allowed(t, "GET", postsURL+"/{own_draft_post}", "")
			agent.Allowed(t, "GET", runURL("lab/count-posts"), "")
		}
		for range 200 { // refused without the site, and so far quicker than any poll
			agent.Do(t, "GET", "/wp-json/wp/v2/settings", "")
		}
	}); made != nil {
		t.Errorf("reads made these queries:\n%s", strings.Join(made, "\n"))
	}
	if queries(func() { agent.Allowed(t, "POST", postsURL, repeatedPost) }) == nil {
		t.Error("not even a write's queries were counted")
	}
}

func TestAReplicaThatLostTheDatabaseRefusesAndRecoversAlone(t *testing.T) {
	site, database := wptest.Open(t), pgtest.URL(t)
	cutLink, hungLink := pgtest.NewLink(t, database), pgtest.NewLink(t, database)
	healthy := startReplica(t, site, database, "")
	lost := []*gatewaytest.Gateway{startReplica(t, site, cutLink.URL, ""), startReplica(t, site, hungLink.URL, "")}
	drafter, revoked := healthy.Agent(t, "drafter"), healthy.Agent(t, "drafter")
	for _, replica := range lost {
		at(replica, drafter).Allowed(t, "POST", postsURL, repeatedPost)
		at(replica, revoked).Allowed(t, "GET", postsURL, "")
	}
	awaitReadiness := func(status int) {
		t.Helper()
		for _, replica := range lost {
			testkit.Eventually(t, fmt.Sprint("/readyz to be ", status), func() bool { return replica.AdminGet(t, "/readyz").Status == status })
		}
	}

	cutLink.Cut()
	hungLink.Hang()
	expect(t, at(lost[0], drafter), enforce.Unavailable, "POST "+postsURL+" "+repeatedPost) // a write has no grace
	if _, err := healthy.State.Tokens.Revoke(t.Context(), revoked.TokenID); err != nil {
		t.Fatal(err)
	}
	awaitReadiness(http.StatusServiceUnavailable)
	address, _ := url.Parse(database)
	password, _ := address.User.Password()
	for _, replica := range lost {
		testkit.Eventually(t, "the log to tell of it", func() bool { return strings.Contains(replica.Log(), "the database cannot be read") })
		expect(t, at(replica, drafter), enforce.Unavailable, "GET "+postsURL)
		expect(t, at(replica, drafter), enforce.Unavailable, "POST "+postsURL+" "+repeatedPost)
		if said := replica.Log() + replica.AdminGet(t, "/readyz").String(); strings.Contains(said, password) {
			t.Errorf("the password is in %s", said)
		}
		if health := replica.AdminGet(t, "/healthz"); health.Status != http.StatusOK {
			t.Errorf("/healthz: %v", health)
		}
	}
	drafter.Allowed(t, "POST", postsURL, repeatedPost)

	cutLink.Mend()
	hungLink.Mend()
	awaitReadiness(http.StatusOK)
	for _, replica := range lost {
		expect(t, at(replica, revoked), enforce.PrincipalUnavailable, "GET "+postsURL)
		at(replica, drafter).Allowed(t, "POST", postsURL, repeatedPost)
		testkit.Eventually(t, "the log to tell of it", func() bool { return strings.Contains(replica.Log(), "the database answers again") })
	}
	wantRepeatedPosts(t, site, "5")
}

func TestAWriteWhoseLockWasLostDoesNotStart(t *testing.T) {
	site, link := wptest.Open(t), pgtest.NewLink(t, pgtest.URL(t))
	relay := startSiteRelay(t, site)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: drafterAgent, URL: relay.URL, Top: inPostgres(link.URL)})
	drafter := g.Agent(t, "drafter")
	drafter.Allowed(t, "POST", postsURL+"/{own_draft_post}", `{"title":"first"}`)
	// The database restarts while the object is being looked up.
	restart := func() {
		link.Cut()
		link.Mend()
		for range 20 { // uses up the pool's dead connections, so that only the lock is amiss
			_, _ = g.Operator().State.Store.InstallationID(t.Context())
		}
	}
	relay.beforeNext.Store(&restart)
	expect(t, drafter, enforce.Unavailable, "POST "+postsURL+"/{own_draft_post} "+repeatedPost)
	if !strings.Contains(g.Log(), "keep a lock") {
		t.Errorf("the log has %s", g.Log())
	}
	drafter.Allowed(t, "POST", postsURL+"/{own_draft_post}", repeatedPost)
}

package proxy_test

import (
	"context"
	"net"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

const repeatedPost = `{"title":"once"}`

func startRepeater(t *testing.T, top string) (*wptest.Site, *gatewaytest.Gateway, *gatewaytest.Agent) {
	t.Helper()
	site := wptest.Open(t)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Top: top, Agents: `
writer: {user: administrator, grant: [edit_posts, publish_posts]}
other: {user: administrator, grant: [edit_posts]}`})
	return site, g, g.Agent(t, "writer")
}

func wantRepeatedPosts(t *testing.T, site *wptest.Site, want string) {
	t.Helper()
	if got := site.Rows(t, "SELECT COUNT(*) FROM wp_posts WHERE post_title = 'once' AND post_type = 'post'")[0][0]; got != want {
		t.Errorf("the site has %s such posts, want %s", got, want)
	}
}

func TestARepeatWithTheSameKeyGetsTheFirstResultEvenAfterARestart(t *testing.T) {
	site, g, writer := startRepeater(t, "")
	first := writer.Allowed(t, "POST", "/wp-json/wp/v2/posts", repeatedPost, "Idempotency-Key", "k")
	g.Restart(t)
	for range 2 {
		again := writer.Allowed(t, "POST", "/wp-json/wp/v2/posts", repeatedPost, "Idempotency-Key", "k")
		if again.Status != 201 || string(again.Body) != string(first.Body) || again.Header.Get("Idempotent-Replayed") != "true" {
			t.Errorf("the repeat got %v", again)
		}
		if records := g.Records(t, again); len(records) != 1 || records[0].Phase != "" || records[0].Reason != "repeated" {
			t.Errorf("the repeat was recorded as %+v", records)
		}
	}
	wantRepeatedPosts(t, site, "1")

	writer.Refused(t, enforce.InvalidInput, "POST", "/wp-json/wp/v2/posts", `{"title":"else"}`, "Idempotency-Key", "k")
	g.Agent(t, "writer", "read").Refused(t, enforce.InvalidInput, "POST", "/wp-json/wp/v2/posts", repeatedPost, "Idempotency-Key", "k")
	g.Agent(t, "other").Allowed(t, "POST", "/wp-json/wp/v2/posts", repeatedPost, "Idempotency-Key", "k")
	wantRepeatedPosts(t, site, "2")
}

func TestARepeatIsNotJudgedOnWhatTheFirstWriteChanged(t *testing.T) {
	_, _, writer := startRepeater(t, "")
	const draft, publish = "/wp-json/wp/v2/posts/{own_draft_post}", `{"status":"publish"}`
	writer.Allowed(t, "POST", draft, publish, "Idempotency-Key", "k")
	writer.Allowed(t, "POST", draft, publish, "Idempotency-Key", "k")
	writer.Refused(t, enforce.CapabilityNotPermitted, "POST", draft, publish)
}

func TestARefusalDoesNotUseUpItsKey(t *testing.T) {
	site, _, writer := startRepeater(t, "")
	writer.Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/wp/v2/pages", repeatedPost, "Idempotency-Key", "k")
	writer.Allowed(t, "POST", "/wp-json/wp/v2/posts", repeatedPost, "Idempotency-Key", "k")
	wantRepeatedPosts(t, site, "1")
}

func TestSimultaneousRepeatsMakeOneWriteWithAKeyAndOneEachWithout(t *testing.T) {
	site, _, writer := startRepeater(t, "")
	for _, round := range []struct{ key, want string }{{"k", "1"}, {"", "7"}} {
		var all sync.WaitGroup
		for range 6 {
			request := writer.Request(t, "POST", "/wp-json/wp/v2/posts", repeatedPost, "Idempotency-Key", round.key)
			all.Go(func() {
				if reply, err := writer.Send(request); err != nil || reply.Status != 201 {
					t.Errorf("%v, %v", reply, err)
				}
			})
		}
		all.Wait()
		wantRepeatedPosts(t, site, round.want)
	}
}

// stallSaves keeps WordPress from answering a write, after it has saved, until release is called.
func stallSaves(t *testing.T, site *wptest.Site) (awaitSave, release func()) {
	t.Helper()
	site.Plugin(t, "stall", `add_action('rest_after_insert_post', function () {
		global $wpdb;
		for ($i = 0; $i < 1500 && !$wpdb->get_var("SELECT 1 FROM wp_options WHERE option_name = 'go_on'"); $i++) usleep(20000);
	});`)
	return func() {
			testkit.Eventually(t, "the save", func() bool { return len(site.Rows(t, "SELECT 1 FROM wp_posts WHERE post_title = 'once'")) > 0 })
		}, func() {
			site.Exec(t, "INSERT INTO wp_options (option_name, option_value) VALUES ('go_on', '1')")
		}
}

func TestAWriteOutlivesItsCallerAndItsRepeatGetsTheResultOnce(t *testing.T) {
	site, g, writer := startRepeater(t, "")
	awaitSave, release := stallSaves(t, site)
	ctx, hangUp := context.WithCancel(t.Context())
	gone := make(chan error)
	request := writer.Request(t, "POST", "/wp-json/wp/v2/posts", repeatedPost).WithContext(ctx)
	go func() {
		_, err := writer.Send(request)
		gone <- err
	}()
	awaitSave()
	hangUp()
	if <-gone == nil {
		t.Fatal("the caller got a reply before it hung up")
	}
	repeated := make(chan gatewaytest.Reply)
	request = writer.Request(t, "POST", "/wp-json/wp/v2/posts", repeatedPost)
	go func() {
		reply, _ := writer.Send(request)
		repeated <- reply
	}()
	writer.Allowed(t, "GET", "/wp-json/wp/v2/posts", "")
	release()

	reply := <-repeated
	if reply.Status != 201 || reply.Header.Get("Idempotent-Replayed") != "true" {
		t.Fatalf("the repeat got %v", reply)
	}
	wantRepeatedPosts(t, site, "1")
	g.Records(t, reply)
	var phases []audit.Phase
	for entry := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
		if entry.Write {
			phases = append(phases, entry.Phase)
		}
	}
	if len(phases) != 2 || phases[1] != audit.Success {
		t.Errorf("the abandoned write was recorded as %v", phases)
	}
	writer.Allowed(t, "POST", "/wp-json/wp/v2/posts", repeatedPost)
	wantRepeatedPosts(t, site, "2")
}

// hastyCaller hangs up as soon as it has the whole reply, as curl does.
type hastyCaller struct{ *httptest.ResponseRecorder }

func (c hastyCaller) FlushError() error {
	if strconv.Itoa(c.Body.Len()) == c.Header().Get("Content-Length") {
		return net.ErrClosed
	}
	return nil
}

func TestACallerThatHangsUpWithTheWholeReplyHasGotIt(t *testing.T) {
	site, g, writer := startRepeater(t, "")
	for range 2 {
		request := writer.Request(t, "POST", "/wp-json/wp/v2/posts", repeatedPost)
		request.URL.Path, request.URL.Opaque = request.URL.Opaque, ""
		g.ServeHTTP(hastyCaller{httptest.NewRecorder()}, request)
	}
	wantRepeatedPosts(t, site, "2")
}

func TestAKeyedWriteWithAnUnknownOutcomeIsNeverSentAgain(t *testing.T) {
	site, _, writer := startRepeater(t, "")
	site.Plugin(t, "notice", `add_action('rest_after_insert_post', function () { echo "<b>Warning</b>: oops"; });`)
	for range 2 {
		reply := writer.Do(t, "POST", "/wp-json/wp/v2/posts?_envelope", repeatedPost, "Idempotency-Key", "k")
		if reply.Status != 502 || reply.Text("data.outcome") != "unknown" {
			t.Errorf("got %v", reply)
		}
	}
	wantRepeatedPosts(t, site, "1")
}

func TestAKeptResultIsWithheldOnceTheCeilingHasBeenNarrowed(t *testing.T) {
	site, g, writer := startRepeater(t, "")
	writer.Allowed(t, "POST", postsURL, repeatedPost, "Idempotency-Key", "k")
	g.Reconfigure(t, gatewaytest.Config{Agents: "writer: {user: administrator, grant: [edit_posts, publish_posts, edit_pages]}"})
	writer.Allowed(t, "POST", postsURL, repeatedPost, "Idempotency-Key", "k")
	for _, narrower := range []string{"writer: {user: administrator, grant: [edit_posts]}", "writer: {user: editor, grant: [edit_posts, publish_posts]}"} {
		g.Reconfigure(t, gatewaytest.Config{Agents: narrower})
		writer.Refused(t, enforce.CapabilityNotPermitted, "POST", postsURL, repeatedPost, "Idempotency-Key", "k")
	}
	wantRepeatedPosts(t, site, "1")
}

func TestWordPressesOwnFailureInMidWriteSaysThatItMayHaveRun(t *testing.T) {
	site, _, writer := startRepeater(t, "")
	site.Plugin(t, "die", `add_action('rest_after_insert_post', fn() => wp_die('Out of luck.', '', 500));`)
	if reply := writer.Do(t, "POST", postsURL, repeatedPost); reply.Status < 500 || reply.Text("data.outcome") != "unknown" {
		t.Errorf("got %v", reply)
	}
	wantRepeatedPosts(t, site, "1")
}

package wptest

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const admin, posts = "administrator", "/wp-json/wp/v2/posts"

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func wantReply(t testing.TB, reply Reply, status int, text string) {
	t.Helper()
	if reply.Status != status || !strings.Contains(string(reply.Body), text) {
		t.Fatalf("got %d %.300s, want %d with %q", reply.Status, reply.Body, status, text)
	}
}

func TestEveryVersionServesItsSeededContentAndTheTwinRefuses(t *testing.T) {
	for _, v := range []Version{Latest, V68, V61} {
		t.Run(string(v), func(t *testing.T) {
			s := OpenVersion(t, v)
			if !strings.HasPrefix(s.Version+".", string(v)+".") {
				t.Errorf("version = %s", s.Version)
			}
			before := s.Fingerprint(t)
			wantReply(t, s.Direct(t, admin, "GET", "/wp-json/wp/v2/books/{own_draft_book}", ""), 200, "body of own_draft_book")
			wantReply(t, s.Direct(t, "", "GET", posts+"/{own_draft_post}", ""), 401, "rest_forbidden")

			const publish = `{"title":"new","status":"publish"}`
			wantReply(t, s.Twin(t, admin, nil, "POST", posts, publish), 403, "rest_cannot_create")
			wantReply(t, s.Twin(t, admin, []string{"edit_posts"}, "POST", posts, publish), 403, "rest_cannot_publish")
			if s.Fingerprint(t) != before {
				t.Error("reads and refusals changed the fingerprint")
			}
			wantReply(t, s.Twin(t, admin, []string{"edit_posts", "publish_posts"}, "POST", posts, publish), 201, `"status":"publish"`)
		})
	}
}

func TestFingerprintSeesEveryWriteAndResetUndoesIt(t *testing.T) {
	s := Open(t)
	seeded := s.Fingerprint(t)
	for _, write := range []struct{ method, route, body string }{
		{"POST", "/wp/v2/posts/{own_draft_post}", `{"title":"changed"}`},
		{"DELETE", "/wp/v2/comments/{held_comment}?force=true", ""},
		{"POST", "/wp/v2/settings", `{"title":"changed"}`},
		{"POST", "/wp/v2/users/me/application-passwords", `{"name":"another"}`},
		{"POST", "/wp-abilities/v1/abilities/lab/publish-post/run", `{"input":{"title":"junk"}}`},
		{"GET", "/lab/v1/purge", ""},
	} {
		t.Run(write.route, func(t *testing.T) {
			reply := s.Direct(t, admin, write.method, "/wp-json"+write.route, write.body)
			if s.Fingerprint(t) == seeded {
				t.Errorf("the fingerprint missed the write: %d %s", reply.Status, reply.Body)
			}
			s.Reset(t)
			if s.Fingerprint(t) != seeded {
				t.Error("the write survived Reset")
			}
		})
	}
}

func TestFingerprintIgnoresReadingAndSigningIn(t *testing.T) {
	s := Open(t)
	before := s.Fingerprint(t)
	// WordPress records a password's use once a day, so make it look unused.
	s.Exec(t, `UPDATE wp_usermeta SET meta_value = REGEXP_REPLACE(meta_value, '"last_used";i:[0-9]+', '"last_used";N')`)
	s.Exec(t, "DELETE FROM wp_options WHERE option_name = ?", "rewrite_rules")
	for _, target := range []string{
		"/", "/wp-json/", posts + "?_embed&context=edit", "/wp-json/wp/v2/settings", "/wp-json/wp/v2/themes",
		"/wp-json/wp/v2/templates", "/wp-json/wp/v2/widgets", "/wp-json/wp/v2/plugins", "/wp-json/wp-abilities/v1/abilities",
	} {
		wantReply(t, s.Direct(t, admin, "GET", target, ""), 200, "")
		if after := s.Fingerprint(t); after != before {
			t.Errorf("GET %s changed the fingerprint", target)
			before = after
		}
	}
}

func TestResetRestoresTablesAndTheirNextIDs(t *testing.T) {
	s := Open(t)
	s.Exec(t, "INSERT INTO wp_links (link_name) VALUES ('gone again')")
	s.Exec(t, "DELETE FROM wp_links")
	s.Exec(t, "CREATE TABLE wp_added (id int)")
	s.Exec(t, "DROP TABLE wp_comments")
	s.Reset(t)

	s.Exec(t, "INSERT INTO wp_links (link_name) VALUES ('first')")
	for query, want := range map[string][][]string{
		"SELECT link_id FROM wp_links":                                          {{"1"}},
		"SHOW TABLES LIKE 'wp_added'":                                           nil,
		"SELECT comment_content FROM wp_comments WHERE comment_approved = '0' ": {{"held comment"}},
	} {
		if got := s.Rows(t, query); !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %q, want %q", query, got, want)
		}
	}
}

func TestResetRestoresUploadsAndPlugins(t *testing.T) {
	s := Open(t)
	const akismet = "/wp-json/wp/v2/plugins/akismet/akismet"
	upload := string(s.PHP(t, `echo wp_make_link_relative(wp_upload_bits('a.txt', null, stream_get_contents(STDIN))['url']);`, []byte("uploaded")))
	wantReply(t, s.Direct(t, "", "GET", upload, ""), 200, "uploaded")
	wantReply(t, s.Direct(t, admin, "DELETE", akismet, ""), 200, `"deleted":true`)
	s.Plugin(t, "broken", `exit('broken');`)
	s.Reset(t)
	wantReply(t, s.Direct(t, "", "GET", upload, ""), 404, "")
	wantReply(t, s.Direct(t, admin, "GET", akismet, ""), 200, "Akismet")
}

func TestPluginAppliesFromTheNextRequestUntilCleanup(t *testing.T) {
	s := Open(t)
	t.Run("replaced", func(t *testing.T) {
		for i := range 10 { // more often than PHP-FPM has workers
			s.Plugin(t, "greeting", "exit('greeting "+strconv.Itoa(i)+"');")
			wantReply(t, s.Direct(t, "", "GET", posts, ""), 200, "greeting "+strconv.Itoa(i))
		}
	})
	wantReply(t, s.Direct(t, "", "GET", posts, ""), 200, "own_publish_post")
}

func TestRequestsShowWhatArrivedAndWhatWordPressMadeOfIt(t *testing.T) {
	s := Open(t)
	override := s.Expand(posts + "/{own_publish_post}?_method=GET&_embed")
	s.Direct(t, "editor", "POST", override, "", "X_Note", "caf\xe9 & co")
	s.Direct(t, "", "GET", "/wp-login.php", "")

	got := s.Requests(t)
	if len(got) != 2 {
		t.Fatalf("got %+v, want 2 requests", got)
	}
	login, password, _ := (&http.Request{Header: got[0].Header}).BasicAuth()
	if editor := s.Users["editor"]; login != editor.Login || password != editor.Password || got[0].Header.Get("X-Note") != "caf\xe9 & co" {
		t.Errorf("header = %q", got[0].Header)
	}
	got[0].Header, got[1].Header = nil, nil
	want := []Request{
		{Method: "POST", URI: override, Route: s.Expand("/wp/v2/posts/{own_publish_post}"), EffectiveMethod: "GET", UserID: s.Users["editor"].ID},
		{Method: "GET", URI: "/wp-login.php"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if again := s.Requests(t); len(again) != 0 {
		t.Errorf("listed twice: %+v", again)
	}
}

func TestOpenHoldsTheSiteUntilCleanup(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Open(t)
			wantReply(t, s.Direct(t, admin, "POST", posts, `{"title":"mine"}`), 201, "mine")
			if rows := s.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = 'mine'"); len(rows) != 1 {
				t.Errorf("saw other tests' posts: %q", rows)
			}
		})
	}
}

func TestStopLeavesNothingBehind(t *testing.T) {
	s, err := Start(t.Context(), Latest)
	check(t, err)
	check(t, s.Stop())
	for _, server := range s.servers {
		if err := syscall.Kill(server.Cmd.Process.Pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("process %d is still there", server.Cmd.Process.Pid)
		}
	}
	if _, err := os.Stat(s.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is still there", s.dir)
	}
}

func TestWhatIsMissingIsNamedWithTheCommandThatInstallsIt(t *testing.T) {
	for variable, missing := range map[string]string{"PATH": "php", "XDG_CACHE_HOME": "WordPress 7"} {
		t.Run(missing, func(t *testing.T) {
			t.Setenv(variable, t.TempDir())
			_, err := Start(t.Context(), Latest)
			if err == nil || !strings.HasPrefix(err.Error(), missing) || !strings.Contains(err.Error(), "scripts/setup") {
				t.Errorf("error = %v", err)
			}
		})
	}
}

func BenchmarkResetAfterAnEdit(b *testing.B) {
	s := Open(b)
	for b.Loop() {
		b.StopTimer()
		wantReply(b, s.Direct(b, admin, "POST", posts+"/{own_publish_post}", `{"title":"changed"}`), 200, "changed")
		b.StartTimer()
		s.Reset(b)
	}
}

func BenchmarkFingerprint(b *testing.B) {
	s := Open(b)
	for b.Loop() {
		s.Fingerprint(b)
	}
}

func BenchmarkReadOnePost(b *testing.B) {
	s := Open(b)
	for b.Loop() {
		wantReply(b, s.Direct(b, admin, "GET", posts+"/{own_draft_post}", ""), 200, "own_draft_post")
	}
}

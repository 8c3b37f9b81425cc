package wptest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These helpers fail the test on any error. They do not use its context, which has already ended
// when cleanup functions run.

// Reset puts the database (with its auto-increment values), uploads and plugins back as they were
// seeded, and forgets the requests so far.
func (s *Site) Reset(t testing.TB) {
	t.Helper()
	check(t, s.reset(context.Background()))
}

// Fingerprint hashes the database, except what authenticating or reading changes: transients, cron,
// rewrite rules, and when and where an application password was last used.
func (s *Site) Fingerprint(t testing.TB) string {
	t.Helper()
	fingerprint, err := s.fingerprint(context.Background())
	check(t, err)
	return fingerprint
}

// Rows is Query for tests.
func (s *Site) Rows(t testing.TB, query string, args ...any) [][]string {
	t.Helper()
	rows, err := s.Query(context.Background(), query, args...)
	check(t, err)
	return rows
}

// Exec runs one SQL statement.
func (s *Site) Exec(t testing.TB, query string, args ...any) {
	t.Helper()
	_, err := s.db.ExecContext(context.Background(), query, args...)
	check(t, err)
}

// Plugin adds or replaces a must-use plugin, from the next request until the test's cleanup or a
// Reset. The opening "<?php" is optional.
func (s *Site) Plugin(t testing.TB, name, php string) {
	t.Helper()
	remove, err := s.AddPlugin(name, php)
	check(t, err)
	t.Cleanup(func() { check(t, remove()) })
}

// Lighten makes each request cheaper until the site is reset, for a test that is about neither blocks nor the admin's looks.
func (s *Site) Lighten(t testing.TB) *Site {
	t.Helper()
	s.Plugin(t, "lighten", `add_filter('wp_hash_password_options', fn () => ['cost' => 4]);
		foreach (['init', 'admin_init'] as $hook) {
			foreach ($GLOBALS['wp_filter'][$hook]->callbacks as $priority => $callbacks) {
				foreach (preg_grep('/block|widget|font|icon|_maybe_update_/', array_keys($callbacks)) as $name) {
					remove_action($hook, $name, $priority);
				}
			}
		}
		add_action('admin_init', function () { remove_all_actions('admin_enqueue_scripts'); });`)
	return s
}

// AddPlugin is Plugin outside a test.
func (s *Site) AddPlugin(name, php string) (remove func() error, err error) {
	// Renaming it into place keeps a request in flight from loading half a file.
	path := s.path("wp-content", "mu-plugins", name+".php")
	if err := os.WriteFile(path+".new", phpFile(php), 0o600); err != nil {
		return nil, err
	}
	return func() error { return os.RemoveAll(path) }, os.Rename(path+".new", path)
}

// PHP runs code with WordPress loaded and no user signed in, and returns its standard output.
// The opening "<?php" is optional.
func (s *Site) PHP(t testing.TB, code string, stdin []byte) []byte {
	t.Helper()
	script := filepath.Join(t.TempDir(), "script.php")
	check(t, os.WriteFile(script, phpFile(code), 0o600))
	stdout, err := s.php(context.Background(), stdin, "-r", "require $argv[1]; require $argv[2];", filepath.Join(s.core, "wp-load.php"), script)
	check(t, err)
	return stdout
}

// Requests returns the requests that reached PHP since the last call or Reset, in order of arrival.
// A request is listed in full by the time its client has the reply.
func (s *Site) Requests(t testing.TB) []Request {
	t.Helper()
	requests, err := s.takeRequests()
	check(t, err)
	return requests
}

// Direct sends a request straight to the site as the user with that role, or as a visitor for "".
// The header is name, value pairs. A body is JSON unless a Content-Type says otherwise.
// Seeded names in the target and the body are expanded.
func (s *Site) Direct(t testing.TB, role, method, target, body string, header ...string) Reply {
	t.Helper()
	reply, err := s.send(context.Background(), role, method, s.Expand(target), s.Expand(body), header)
	check(t, err)
	return reply
}

// Twin is Direct with every capability outside the ceiling taken from the user: WordPress's own
// answer to what that ceiling allows.
func (s *Site) Twin(t testing.TB, role string, ceiling []string, method, target, body string, header ...string) Reply {
	t.Helper()
	return s.Direct(t, role, method, target, body, slices.Concat(header, []string{"X-Lab-Ceiling", strings.Join(ceiling, ",")})...)
}

func phpFile(code string) []byte {
	return []byte("<?php " + strings.TrimPrefix(strings.TrimSpace(code), "<?php"))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("wptest: %v", err)
	}
}

package twin

import (
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wp-agent-gateway/test/wptest"
)

var (
	//go:embed testdata/activate.php
	activatePHP string
	//go:embed testdata/plugins.php
	pluginsPHP string
)

// addPlugins activates a folder's plugins and seeds them. The site gains their capabilities and roles.
func (s *seeded) addPlugins(t *testing.T, dir string) {
	t.Helper()
	before := s.roles["administrator"]
	s.activate(t, s.InstallPlugins(t, dir))
	// A plugin often finishes its set-up in the first requests.
	s.warmUp(t)
	s.Direct(t, "administrator", "POST", "/wp-json/wp/v2/settings", "{}")
	s.readRoles(t)
	s.addUsers(t)
	s.script(t, pluginsPHP, s.values, &s.values)
	s.capabilities = slices.Concat(s.capabilities, subtract(s.roles["administrator"], before))
}

// addUsers makes a user for each role that a plugin has added for agents.
func (s *seeded) addUsers(t *testing.T) {
	t.Helper()
	site := *s.Site // later tests get the site without these users
	site.Users = maps.Clone(site.Users)
	s.Site = &site
	for _, role := range subtract(s.agentRoles(), slices.Collect(maps.Keys(s.Users))) {
		var user wptest.User
		s.script(t, `$role = json_decode(stream_get_contents(STDIN));
			$id = wp_insert_user(['user_login' => $role, 'user_email' => "$role@example.org", 'user_pass' => wp_generate_password(), 'role' => $role]);
			[$password] = WP_Application_Passwords::create_new_application_password($id, ['name' => 'twin']);
			echo json_encode(['ID' => $id, 'Login' => $role, 'Password' => $password]);`, role, &user)
		s.Users[role] = user
	}
	for user := range s.Users {
		s.Direct(t, user, "GET", "/wp-json/wp/v2/users/me", "") // WordPress and plugins note a first visit
	}
}

// rulesOf reads a folder's rules.yaml, if it has one.
func rulesOf(t *testing.T, dir string) string {
	t.Helper()
	rules, err := os.ReadFile(filepath.Join(dir, "rules.yaml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return string(rules)
}

// activate tries a plugin again as long as another succeeded, since one may require another.
func (s *seeded) activate(t *testing.T, names []string) {
	t.Helper()
	for len(names) > 0 {
		refusals := map[string]string{}
		for _, name := range names {
			var refusal string
			if s.script(t, activatePHP, name, &refusal); refusal != "" {
				refusals[name] = refusal
			}
		}
		if len(refusals) == len(names) {
			t.Fatalf("WordPress does not activate these plugins: %q", refusals)
		}
		names = slices.Sorted(maps.Keys(refusals))
	}
}

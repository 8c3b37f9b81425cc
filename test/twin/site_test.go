package twin

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

var (
	//go:embed testdata/plugin.php
	pluginPHP string
	//go:embed testdata/seed.php
	seedPHP string
	//go:embed testdata/undo.php
	undoPHP string
	//go:embed testdata/mark.php
	markPHP string
	//go:embed testdata/dates.php
	datesPHP string
)

// seeded is a site with the objects of testdata/seed.php.
type seeded struct {
	*wptest.Site
	values map[string]string
	// capabilities are all that a subject may hold here, and rules are further keys of the site.
	capabilities []string
	rules        string
	// fields names the fields, parameters and meta keys that plugins add to core's routes.
	fields []string
	// roles holds each role's capabilities, without the levels.
	roles map[string][]string
	// reports is the folder of the lanes' reports.
	reports string
}

func seed(t *testing.T, version wptest.Version) *seeded {
	t.Helper()
	s := &seeded{Site: wptest.OpenVersion(t, version), capabilities: everything, fields: []string{"colour", "_price"}}
	s.Plugin(t, "twin", pluginPHP)
	s.script(t, seedPHP, nil, &s.values)
	s.PHP(t, datesPHP, nil)
	s.warmUp(t)
	s.readRoles(t)
	return s
}

func (s *seeded) readRoles(t *testing.T) {
	t.Helper()
	s.roles = nil
	s.script(t, `echo json_encode(array_map(fn(WP_Role $role): array =>
		array_values(preg_grep('/^level_\d+$/', array_keys(array_filter($role->capabilities)), PREG_GREP_INVERT)), wp_roles()->role_objects));`, nil, &s.roles)
}

// script runs PHP that reads JSON and prints JSON. Members that it prints are added to a map.
func (s *seeded) script(t *testing.T, php string, input, output any) {
	t.Helper()
	printed := s.PHP(t, php, []byte(encode(input)))
	if err := json.Unmarshal(printed, output); err != nil {
		t.Fatalf("a script printed %.2000s: %v", printed, err)
	}
}

func encode(value any) string {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(text)
}

// warmUp has WordPress store what it stores on first use.
func (s *seeded) warmUp(t *testing.T) {
	t.Helper()
	for _, route := range []string{"/wp/v2/widgets", "/wp/v2/themes", "/wp/v2/pages", "/wp/v2/templates"} {
		s.Direct(t, "administrator", "GET", "/wp-json"+route, "")
	}
}

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

// fill replaces {own_draft_post} and the other seeded names.
func (s *seeded) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		value, ok := s.values[strings.Trim(name, "{}")]
		if !ok {
			panic("nothing is seeded as " + name)
		}
		return value
	})
}

// named lists, as placeholders, the seeded objects whose names end in _kind.
func (s *seeded) named(kind string) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if strings.HasSuffix(name, "_"+kind) {
			names = append(names, "{"+name+"}")
		}
	}
	return names
}

// unattended opts every tool in, and waives each hold that can be waived.
const unattended = `tools: {allow: ["*/*"]}, unattended: ["* /{route...}?force", "*/*?force"]`

// startGateway runs a gateway with an agent for each user, named after it, that holds every
// capability and waits for nobody. Tokens narrow it. Each subject that is a role has an agent too.
func startGateway(t *testing.T, s *seeded, c gatewaytest.Config) *gatewaytest.Gateway {
	t.Helper()
	c.Agents += "\nvisitor: {}\n"
	for user := range s.Users {
		c.Agents += fmt.Sprintf("%s: {user: %[1]s, grant: %s, %s}\n", user, encode(s.capabilities), unattended)
	}
	for _, who := range s.ownUsers() {
		c.Agents += fmt.Sprintf("%s: {user: %s, role: %[2]s, %s}\n", who.agent(), who.user, unattended)
	}
	for _, who := range s.borrowers() {
		c.Agents += fmt.Sprintf("%s: {user: %s, grant: %s, %s}\n", who.agent(), who.user, encode(who.ceiling), unattended)
	}
	c.Site += "\n" + s.rules
	c.Top = "limits: {site_refresh: 1h, site_timeout: 3m}"
	return gatewaytest.Start(t, s.Site, c)
}

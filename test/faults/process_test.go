package faults

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
	"wp-agent-gateway/test/wptest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "faults")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	binary = filepath.Join(dir, "gateway")
	// These tests need the program as it ships. Under the race detector it is too slow to reach the limits that count by the minute.
	_ = os.Unsetenv("TEST_GATEWAY")
	code := wptest.Main(m)
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

var build = sync.OnceValue(func() error { return gatewaytest.BuildAt(binary) })

// gateway is the built program with two sites, which are one WordPress behind
// two proxies. Tests make that of "blog" sick, and that of "shop" stays well.
type gateway struct {
	wp  *untidy.Site
	dir string
	// writer and person are agents of blog, and neighbour is one of shop.
	writer, person, neighbour string

	process    *exec.Cmd
	url, admin string
}

const configuration = `
listen: 127.0.0.1:0
admin: {listen: "127.0.0.1:0"}
tls: {self_signed: true}
sites:
  blog: {url: %q, users: {administrator: {password: %[3]q}}}
  shop: {url: %[2]q, users: {administrator: {password: %[3]q}}}
agents:
  writer: {site: blog, user: administrator, grant: [edit_posts, upload_files], budgets: [{limit: 100000, per: 1h}]}
  person: {site: blog, user: administrator, auth_source: user}
  neighbour: {site: shop, user: administrator, grant: [edit_posts, upload_files]}
%s
`

// install writes the configuration, with further keys at its top, and issues the agents' tokens.
func install(t *testing.T, top string) *gateway {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	g := &gateway{wp: untidy.Open(t), dir: t.TempDir()}
	g.wp.Through(t, closing)
	origin, err := url.Parse(g.wp.URL)
	testkit.Must(t, err)
	shop := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(origin) }})
	shop.Config.SetKeepAlivesEnabled(false)
	t.Cleanup(shop.Close)
	text := fmt.Sprintf(configuration, g.wp.Front, shop.URL, g.wp.Users["administrator"].Password, top)
	testkit.Must(t, os.WriteFile(g.path("gateway.yaml"), []byte(text), 0o600))
	for name, token := range map[string]*string{"writer": &g.writer, "person": &g.person, "neighbour": &g.neighbour} {
		*token = g.run(t, "token", "issue", name)
	}
	return g
}

func (g *gateway) path(names ...string) string { return filepath.Join(g.dir, filepath.Join(names...)) }

// run returns what a command prints, and requires that it succeeds.
func (g *gateway) run(t *testing.T, args ...string) string {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), binary, args...)
	command.Dir, command.Stderr = g.dir, &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("gateway %v: %v\n%s%s", args, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

var listening = regexp.MustCompile(`msg=listening public=(\S+) admin=(\S+) `)

// start serves until the test ends, through a command that ends by executing its arguments if one is given.
func (g *gateway) start(t *testing.T, through ...string) {
	t.Helper()
	log, err := os.Create(g.path("log"))
	testkit.Must(t, err)
	defer log.Close()
	args := slices.Concat(through, []string{binary, "serve"})
	process := exec.Command(args[0], args[1:]...)
	process.Dir, process.Stderr, process.SysProcAttr = g.dir, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testkit.Must(t, process.Start())
	g.process = process
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		if t.Failed() && g.process == process {
			t.Logf("the gateway's log:\n%.100000s", g.log(t))
		}
	})
	testkit.Eventually(t, "the gateway to listen", func() bool { return listening.MatchString(g.log(t)) })
	addresses := listening.FindStringSubmatch(g.log(t))
	g.url, g.admin = addresses[1], addresses[2]
}

// stop requires a clean exit, after which the audit log is complete.
func (g *gateway) stop(t *testing.T) {
	t.Helper()
	testkit.Must(t, g.process.Process.Signal(syscall.SIGTERM))
	testkit.Must(t, g.process.Wait())
}

func (g *gateway) log(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(g.path("log"))
	testkit.Must(t, err)
	return string(text)
}

func (g *gateway) records(t *testing.T) (records []audit.Record) {
	t.Helper()
	for entry, err := range audit.List(t.Context(), g.path("state", "audit"), audit.Filter{}) {
		testkit.Must(t, err)
		records = append(records, entry.Record)
	}
	return records
}

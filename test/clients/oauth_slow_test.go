//go:build slow

package clients

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/test/testkit"
)

// node22 returns a command that runs a script of one of the slow tests' npm packages.
func (p *person) node22(t *testing.T, script string, args ...string) (*exec.Cmd, *console) {
	cache, _ := os.UserCacheDir()
	node := filepath.Join(cache, "wp-agent-gateway", "node", "bin", "node")
	return p.command(t, node, append([]string{filepath.Join("testdata", "slow", "node_modules", script)}, args...)...)
}

func TestClientsConnectDirectlyAndThroughAProxyThatEndsTLS(t *testing.T) {
	if _, err := os.Stat("testdata/slow/node_modules/.installed"); err != nil {
		t.Fatal("the npm packages are missing: run scripts/setup slow")
	}
	for name, path := range map[string]string{"directly": "", "through a proxy": "/agents"} {
		t.Run(name, func(t *testing.T) {
			p := newPerson(t, path)
			connectGo(t, p)
			connectTypeScript(t, p)
			connectRemote(t, p)
			checkAuthorization(t, p)
		})
	}
}

// connectRemote starts mcp-remote twice, as a desktop assistant would. By the second time its access token has expired.
func connectRemote(t *testing.T, p *person) {
	home := t.TempDir()
	var saw [2]listing
	for i := range saw {
		p.attend(t, "writer", 1-i, func() (err error) {
			command, said := p.node22(t, "mcp-remote/dist/proxy.js", p.url+"/mcp")
			command.Env = append(command.Env, "HOME="+home, "BROWSER=true") // so it opens no browser of its own
			saw[i].Tools, err = listTools(t.Context(), &mcp.CommandTransport{Command: command})
			return said.explain(err)
		})
		files, _ := filepath.Glob(filepath.Join(home, ".mcp-auth", "*", "*tokens.json"))
		testkit.Equal(t, "mcp-remote's files of tokens", len(files), 1)
		stored, err := os.ReadFile(files[0])
		testkit.Must(t, err)
		tokens := decode[map[string]any](t, stored)
		saw[i].RefreshToken, tokens["expires_at"] = fmt.Sprint(tokens["refresh_token"]), 1
		stored, _ = json.Marshal(tokens)
		testkit.Must(t, os.WriteFile(files[0], stored, 0o600))
	}
	checkRefresh(t, saw)
}

// check is one result of the conformance suite.
type check struct {
	Scenario string `json:"-"`
	ID       string `json:"id"`
	Status   string `json:"status"`
	Message  string `json:"errorMessage"`
}

var scenarioFolder = regexp.MustCompile(`^(?:server-)?(.*)-\d{4}-\d\d-\d\dT`)

// conformance runs the suite and returns its results, which say more than its exit code.
func (p *person) conformance(t *testing.T, consents int, args ...string) (checks []check) {
	results := t.TempDir()
	command, said := p.node22(t, "@modelcontextprotocol/conformance/dist/index.js", append(args, "--output-dir", results)...)
	command.Stdout = said
	p.attend(t, "writer", consents, func() error {
		_ = command.Run()
		return nil
	})
	files, _ := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	if len(files) == 0 {
		t.Fatal(said.explain(errors.New("the suite left no results")))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		testkit.Must(t, err)
		for _, c := range decode[[]check](t, text) {
			c.Scenario = scenarioFolder.FindStringSubmatch(filepath.Base(filepath.Dir(file)))[1]
			checks = append(checks, c)
		}
	}
	return checks
}

func checkAuthorization(t *testing.T, p *person) {
	get := func(reply *http.Response, err error) map[string]any {
		testkit.Must(t, err)
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return decode[map[string]any](t, body)
	}
	server := get(p.client.Get(p.url + "/.well-known/oauth-authorization-server"))               //nolint:bodyclose // get closes it
	client := get(p.client.Post(fmt.Sprint(server["registration_endpoint"]), "application/json", //nolint:bodyclose // get closes it
		strings.NewReader(`{"redirect_uris": ["http://127.0.0.1/callback"], "token_endpoint_auth_method": "none"}`)))
	_, port, _ := net.SplitHostPort(testkit.FreeAddress(t))
	checks := p.conformance(t, 1, "authorization", "--url", p.url, "--client-id="+fmt.Sprint(client["client_id"]), "--resource", p.url+"/mcp", "--port", port)
	testkit.Equal(t, "the number of checks", len(checks), 3)
	for _, c := range checks {
		if c.Status != "SUCCESS" {
			t.Errorf("%+v", c)
		}
	}
}

func TestTheConformanceSuitesServerChecks(t *testing.T) {
	p := newPerson(t, "")
	token := connectGo(t, p)
	// The suite sends no token, so a proxy adds the connection's.
	behind, _ := url.Parse(p.url)
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(behind)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer front.Close()
	for version, scenarios := range applicable {
		tally, passed := map[string]int{}, map[string]bool{}
		for _, c := range p.conformance(t, 0, "server", "--url", front.URL+"/mcp", "--suite", "all", "--spec-version", version) {
			tally[c.Status]++
			switch {
			case c.Status == "SUCCESS":
				passed[c.Scenario] = true
			case c.Status != "FAILURE" && c.Status != "WARNING":
			case !needsTheSuitesServer.MatchString(c.Message) && !slices.Contains(excused, c.ID):
				t.Errorf("%s: %+v", version, c)
			}
		}
		t.Logf("%s: %v", version, tally)
		for _, scenario := range scenarios {
			if !passed[scenario] {
				t.Errorf("%s: no check of %s passed", version, scenario)
			}
		}
	}
}

// applicable has, for each version of the protocol, the scenarios that any server can be held to.
var applicable = map[string][]string{
	"2025-11-25": {"server-initialize", "ping", "tools-list", "dns-rebinding-protection"},
	"2026-07-28": {"server-stateless", "tools-list", "caching", "http-header-validation", "dns-rebinding-protection"},
}

// needsTheSuitesServer matches the failures that come of calling one of the suite's own tools, or a feature that the gateway does not declare.
var needsTheSuitesServer = regexp.MustCompile(`No tool is named "test_|Tool 'json_schema_2020_12_tool' not found|^Not testable: |` +
	`method not found: "(prompts|resources|completion|logging)/`)

// excused are the checks whose message does not give such a cause.
var excused = []string{
	// These call the suite's tools.
	"sep-2322-missing-response-rerequests", "sep-2322-multi-round-r1", "sep-2322-reject-tampered-state",
	"sep-2575-http-server-no-independent-requests-on-stream", "sep-2575-server-no-log-without-loglevel",
	// These read a resource.
	"sep-2164-error-code", "sep-2164-data-uri",
	// These warn of a server without sessions, which the protocol allows.
	"server-sse-multiple-streams-session", "server-sse-polling-session",
}

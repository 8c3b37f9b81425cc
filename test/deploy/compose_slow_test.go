//go:build slow

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestTheComposeFileIsValidAndListensOnLoopbackOnly(t *testing.T) {
	var project struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `json:"host_ip"`
			} `json:"ports"`
			Volumes []struct {
				Type   string `json:"type"`
				Source string `json:"source"`
			} `json:"volumes"`
		} `json:"services"`
	}
	sh := shellIn(t, filepath.Join(checkout, "deploy/compose"))
	testkit.Must(t, json.Unmarshal([]byte(sh.run(installedTool(t, "docker-compose"), "config", "--format", "json")), &project))
	var hosts []string
	for _, service := range project.Services {
		for _, port := range service.Ports {
			hosts = append(hosts, port.HostIP)
		}
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Error(err)
			}
		}
	}
	if !slices.Equal(slices.Compact(hosts), []string{"127.0.0.1"}) {
		t.Errorf("ports are published on %q", hosts)
	}

	mounted := shellIn(t, copyOf(t, "deploy/prometheus"))
	sh.run("cp", "prometheus.yaml", mounted.dir)
	mounted.run("promtool", "check", "config", "prometheus.yaml")
}

// Runs what the demo's containers run, in their order, from an empty database to the printed commands.
func TestTheComposeDemoSetsItselfUp(t *testing.T) {
	site := wptest.Open(t)
	core := string(site.PHP(t, "echo ABSPATH;", nil))
	shared, err := wptest.Share(site)
	testkit.Must(t, err)
	for _, table := range site.Rows(t, "SHOW TABLES") {
		site.Exec(t, "DROP TABLE "+table[0])
	}
	gateway, passwords, state := gatewaytest.Build(t), t.TempDir(), t.TempDir()
	sh := shellIn(t, copyOf(t, "deploy/compose"), shared, "WPTEST_URL="+site.URL,
		"GATEWAY_CONFIG=gateway/gateway.yaml", "PATH="+filepath.Dir(gateway)+":"+os.Getenv("PATH"))

	sh.wantFailure("cannot write", "php", "setup.php", core, filepath.Join(passwords, "missing"))
	sh.run("php", "setup.php", core, passwords)
	before := readText(t, passwords, "application-password")
	sh.run("php", "setup.php", core, passwords)
	if readText(t, passwords, "application-password") != before {
		t.Error("a second run replaced the application password")
	}
	signIn := `echo get_class(wp_authenticate('admin', trim(stream_get_contents(STDIN))));`
	if got := string(site.PHP(t, signIn, []byte(readText(t, passwords, "login-password")))); got != "WP_User" {
		t.Errorf("signing in gave a %s", got)
	}

	editFile(t, filepath.Join(sh.dir, "gateway/gateway.yaml"), "listen: :8443", "listen: 127.0.0.1:0", "listen: :9090", "listen: 127.0.0.1:0",
		"origin: http://wordpress", "origin: "+site.URL, "/run/demo", passwords, "/var/lib/wp-agent-gateway", state)
	addresses := sh.start(`msg=listening public=(\S+) admin=(\S+)`, gateway, "serve")
	welcome := strings.ReplaceAll(sh.run("bash", "welcome.sh", addresses[1], passwords), "https://127.0.0.1:8443", addresses[0])
	sh.run("cp", filepath.Join(state, "tls/cert.pem"), ".")
	lines := regexp.MustCompile(`(?m)^  (TOKEN=|curl ).*$`).FindAllString(welcome, -1)
	replies := sh.run("bash", "-ec", strings.Join(lines, "\n"))
	if !regexp.MustCompile(`(?s)"status":"draft".*capability_not_permitted.*approval_required`).MatchString(replies) {
		t.Errorf("want a draft, a refusal and a held call, got %s", replies)
	}
	stored := site.Rows(t, "SELECT post_title, post_status FROM wp_posts WHERE post_title IN ('Hello', 'News') "+
		"UNION SELECT option_value, option_name FROM wp_options WHERE option_name = 'blogname'")
	if got := fmt.Sprint(stored); got != "[[Hello draft] [Gateway demo blogname]]" {
		t.Errorf("the site holds %s", got)
	}
}

//go:build slow

package deploy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// installedTool is a program that scripts/setup takes from conda-forge.
func installedTool(t *testing.T, name string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	testkit.Must(t, err)
	return filepath.Join(cache, "wp-agent-gateway", "kubernetes", "bin", name)
}

// wantMainJob serves the configured "drafter", who must be able to draft, unable to publish, and on record.
// gateway is the command line that runs the binary, and state is where its state appears on this machine.
func wantMainJob(t *testing.T, site *wptest.Site, sh shell, state string, gateway ...string) {
	t.Helper()
	with := func(args ...string) []string { return slices.Concat(gateway, args) }
	token := strings.TrimSpace(sh.run(with("token", "issue", "drafter")...))
	public := sh.start(`msg=listening public=(\S+)`, with("serve")...)[0]
	post := func(form string) string {
		return sh.run("curl", "-sS", "--cacert", filepath.Join(state, "tls", "cert.pem"),
			"-H", "Authorization: Bearer "+token, public+"/wp-json/wp/v2/posts", "-d", form)
	}

	reply := post("title=Packaged")
	if rows := site.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = 'Packaged' AND post_status = 'draft'"); len(rows) != 1 {
		t.Errorf("%d drafts were made: %s", len(rows), reply)
	}
	before := site.Fingerprint(t)
	if reply := post("title=Junk&status=publish"); !strings.Contains(reply, "capability_not_permitted") || site.Fingerprint(t) != before {
		t.Errorf("publishing was not refused: %s", reply)
	}
	await(t, "the refusal's record", func() (bool, any) {
		records := sh.run(with("audit", "list", "--decision", "deny", "--json")...)
		return strings.Contains(records, "publish_posts"), records
	})
	sh.run(with("audit", "verify")...)
}

// wantMainJobFromScratch starts in an empty directory, as a new user does.
func wantMainJobFromScratch(t *testing.T, binary string) {
	t.Helper()
	site := wptest.Open(t)
	sh := shellIn(t, t.TempDir(), "WP_APP_PASSWORD="+site.Users["administrator"].Password)
	sh.run(binary, "init", "--url", site.URL, "--user", "administrator", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0")
	wantMainJob(t, site, sh, filepath.Join(sh.dir, "state"), binary)
}

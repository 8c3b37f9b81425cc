package sidedoor

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

// startNginx puts a server with the lines in front of a site, to which it passes each URL as it was sent.
// Like some real servers, it leaves its error pages to the site.
func startNginx(t *testing.T, lines, siteURL string) (url string) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // Debian leaves it out of an ordinary user's PATH
	}
	address, dir := testkit.FreeAddress(t), t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
  server {
    listen %s;
    %s
    error_page 403 = @site;
    location / { proxy_pass %[3]s; }
    location @site { proxy_pass %[3]s; }
  }
}`, address, lines, siteURL), 0o600))

	cmd := exec.CommandContext(t.Context(), program, "-e", "stderr", "-p", dir, "-c", "nginx.conf")
	cmd.Stderr, cmd.SysProcAttr = t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed when the test ends
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			testkit.Must(t, conn.Close())
			return "http://" + address
		}
	}
	t.Fatal("nginx did not start")
	return ""
}

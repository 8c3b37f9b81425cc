package main

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/operator/starter"
	"wp-agent-gateway/test/wptest"
)

func TestCommandsReachASiteThatAdmitsOnlyTheGateway(t *testing.T) {
	const key = "a-key-for-the-site"
	site, dir := wptest.Open(t), t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	wordpress, err := url.Parse(site.URL)
	must(err)
	own, err := certs.SelfSigned(dir, []string{"blog.test"})
	must(err)
	own.ClientAuth = tls.RequireAnyClientCert
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "blog.test" || r.Header.Get("X-Gateway-Key") != key {
			t.Errorf("%s came for %s, or without the key", r.URL, r.Host)
		}
		httputil.NewSingleHostReverseProxy(wordpress).ServeHTTP(w, r)
	}))
	front.TLS, front.Config.ErrorLog = own, log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	must(os.WriteFile(filepath.Join(dir, "site.key"), []byte(key+"\n"), 0o600))

	run := func(line string, status int, want string) {
		t.Helper()
		cmd := exec.Command("gateway", append(strings.Fields(line), "--config", "etc/gateway.yaml")...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), starter.PasswordVariable+"="+site.Users["editor"].Password)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status || !bytes.Contains(output, []byte(want)) || bytes.Contains(output, []byte(key)) {
			t.Errorf("gateway %s: %v\n%s", line, err, output)
		}
	}
	start := "init --url https://blog.test --user editor --origin " + front.URL
	run(start, 1, "certificate could not be verified")
	run(start+" --ca-file site.key", 2, "--ca-file: the file holds no certificate")
	run(start+" --client-cert-file tls/cert.pem", 2, "--client-cert-file and --client-key-file go together")
	run(start+" --header-file X-Gateway-Key:"+key, 2, "write NAME=FILE")
	run(start+" --header-file X-Gateway-Key="+key, 2, "--header-file X-Gateway-Key: cannot read the file")
	run(start+" --header-file Authorization=site.key", 2, "the gateway decides this header")
	run(start+" --ca-file tls/cert.pem --client-cert-file tls/cert.pem --client-key-file tls/key.pem --header-file X-Gateway-Key=site.key", 0, "knows editor")
	run("doctor", 0, "the site accepts the credential")
	run("explain drafter POST /wp/v2/posts", 0, "edit_posts")
	run("token issue drafter", 0, "")
	run("suggest drafter", 0, "The smallest configuration")
}

//go:build slow

package deploy

import (
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAnImageOfTheSourceDoesTheMainJob(t *testing.T) { wantWorkingImage(t, checkout, "single") }

// wantWorkingImage builds the Dockerfile in dir, and runs it with the files and volume of an overlay's pod.
// It reaches WordPress over TLS, which works only if the builder's CA roots got into the image.
func wantWorkingImage(t *testing.T, dir, overlay string) {
	if os.Geteuid() != 0 {
		t.Fatal("this test changes owners and roots, so it needs root")
	}
	site := wptest.Open(t)
	origin, err := url.Parse(site.URL)
	testkit.Must(t, err)
	secured := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(origin))
	defer secured.Close()

	sh := shellIn(t, dir, "BUILDAH_ISOLATION=chroot", "TMPDIR=/tmp")
	storage := reachableDir(t)
	buildah := func(args ...string) []string {
		return slices.Concat([]string{"buildah", "--storage-driver=vfs", "--root", storage + "/root", "--runroot", storage + "/run"}, args)
	}
	buildImage(t, sh, buildah, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secured.Certificate().Raw}))
	container := strings.TrimSpace(sh.run(buildah("from", "--pull-never", "gateway")...))
	root := shellIn(t, strings.TrimSpace(sh.run(buildah("mount", container)...)))
	files := strings.Fields(root.run("find", ".", "-type", "f"))
	slices.Sort(files)
	if want := []string{"./etc/group", "./etc/passwd", "./etc/ssl/certs/ca-certificates.crt", "./usr/local/bin/gateway"}; !slices.Equal(files, want) {
		t.Errorf("the image holds %v, want %v", files, want)
	}
	// A new Docker volume takes the owner of the directory that it covers.
	if got := root.run("stat", "-c", "%u %a", "var/lib/wp-agent-gateway", "tmp"); got != "65532 700\n0 1777\n" {
		t.Errorf("the state directory and /tmp have the owners and modes %q", got)
	}

	settings, volume := copyOf(t, "deploy/k8s/"+overlay), t.TempDir()
	writeSecrets(t, site.Users["administrator"].Password, func(name string) string { return filepath.Join(settings, name+".secret") })
	if overlay == "replicas" {
		testkit.Must(t, os.WriteFile(filepath.Join(settings, "postgres.secret"), []byte(pgtest.URL(t)), 0o600))
	}
	editFile(t, filepath.Join(settings, "gateway.yaml"), "listen: :8443", "listen: 127.0.0.1:0", "listen: :9090", "listen: 127.0.0.1:0",
		"  acme:\n    email: ops@example.com\n    accept_terms: false", "  self_signed: true",
		"url: https://example.com", "url: "+secured.URL, "agent-bot", "administrator")
	// What the kubelet does for fsGroup.
	sh.run("chown", "-R", "0:65532", settings, volume)
	sh.run("chmod", "-R", "u=rX,g=rX,o=", settings)
	sh.run("chmod", "2775", volume)

	state := filepath.Join(volume, "state")
	wantMainJob(t, site, sh, state, buildah("run", "--cap-drop=all",
		"-v", settings+":/etc/wp-agent-gateway:ro", "-v", volume+":/var/lib/wp-agent-gateway", container, "--", "gateway")...)
	if open := sh.run("find", state, "-perm", "/077", "-o", "!", "-uid", "65532"); open != "" {
		t.Errorf("these are not for user 65532 alone:\n%s", open)
	}
}

// reachableDir is a temporary directory that a container's user can enter.
func reachableDir(t *testing.T) string {
	dir := t.TempDir()
	testkit.Must(t, os.Chmod(filepath.Dir(dir), 0o755))
	return dir
}

// buildImage needs no registry: its builder is this machine's /usr and Go, with the given CA roots.
func buildImage(t *testing.T, sh shell, buildah func(...string) []string, roots []byte) {
	files := shellIn(t, t.TempDir())
	files.run("mkdir", "-p", "etc/ssl/certs", "tmp")
	files.run("ln", "-s", "usr/bin", "usr/lib", "usr/lib64", ".")
	testkit.Must(t, os.WriteFile(filepath.Join(files.dir, "etc/ssl/certs/ca-certificates.crt"), roots, 0o600))
	builder := strings.TrimSpace(sh.run(buildah("from", "scratch")...))
	sh.run(buildah("copy", builder, files.dir, "/")...)
	sh.run(buildah("config", "--env", "PATH=/goroot/bin:/usr/bin", "--env", "GOPROXY=off", "--env", "GOMODCACHE=/modules", "--env", "GOCACHE=/cache", builder)...)
	sh.run(buildah("commit", "--rm", builder, "builder")...)

	shellIn(t, checkout).run("go", "mod", "download")
	paths := strings.Split(sh.run("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"), "\n")
	sh.run(buildah("build", "--pull-never", "--build-arg", "BUILDER=localhost/builder", "-t", "gateway",
		"-v", "/usr:/usr:ro", "-v", paths[0]+":/goroot:ro", "-v", paths[1]+":/modules:ro", "-v", paths[2]+":/cache", ".")...)
}

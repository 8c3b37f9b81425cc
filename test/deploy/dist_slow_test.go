//go:build slow

package deploy

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

const testVersion = "v0.0.1-test"

func TestReleaseArchives(t *testing.T) {
	dist := shellIn(t, t.TempDir())
	shellIn(t, checkout).run("make", "dist", "VERSION="+testVersion, "DIST="+dist.dir)
	if sums := dist.run("sha256sum", "--check", "SHA256SUMS"); strings.Count(sums, ": OK") != 4 {
		t.Errorf("want four checksums, got:\n%s", sums)
	}
	unpacked := func(platform string) string {
		return filepath.Join(dist.dir, "wp-agent-gateway_"+testVersion+"_"+platform)
	}
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		dist.run("tar", "-xzf", unpacked(platform)+".tar.gz")
		info, err := buildinfo.ReadFile(filepath.Join(unpacked(platform), "gateway"))
		testkit.Must(t, err)
		built := map[string]string{}
		for _, setting := range info.Settings {
			built[setting.Key] = setting.Value
		}
		if built["GOOS"]+"_"+built["GOARCH"] != platform || built["CGO_ENABLED"] != "0" {
			t.Errorf("the binary for %s was built with %v", platform, built)
		}
	}

	native := unpacked("linux_" + runtime.GOARCH)
	binary := filepath.Join(native, "gateway")
	if got := dist.run(binary, "version"); got != "gateway "+testVersion+"\n" {
		t.Errorf("version printed %q", got)
	}
	if !strings.Contains(readText(t, native, "deploy/k8s/replicas/kustomization.yaml"), `newTag: "`+testVersion+`"`) {
		t.Error("the manifests do not name this version's image")
	}
	t.Run("the manual's links lead somewhere", func(t *testing.T) { wantWholeManual(t, native) })
	t.Run("the binary does the main job", func(t *testing.T) { wantMainJobFromScratch(t, binary) })
	t.Run("so does an image of it, on PostgreSQL", func(t *testing.T) { wantWorkingImage(t, native, "replicas") })
}

func wantWholeManual(t *testing.T, root string) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	references, _ := filepath.Glob(filepath.Join(root, "docs", "reference", "*.md"))
	pages = append(pages, references...)
	link := regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		for _, match := range link.FindAllStringSubmatch(readText(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s links to %s, which the archive lacks", filepath.Base(page), match[1])
			}
		}
	}
}

func TestAVersionThatCannotNameAFileIsRefused(t *testing.T) {
	shellIn(t, checkout).wantFailure("VERSION names files", "make", "dist", "VERSION=release/1", "DIST="+t.TempDir())
}

func TestGoInstallInACloneDoesTheMainJob(t *testing.T) {
	origin, err := filepath.Abs(checkout)
	testkit.Must(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	sh := shellIn(t, clone, "GOBIN="+bin)
	sh.run("git", "clone", "--quiet", "file://"+origin, ".")
	sh.run("go", "install", "./cmd/gateway")
	testkit.Must(t, os.RemoveAll(clone))
	wantMainJobFromScratch(t, filepath.Join(bin, "gateway"))
}

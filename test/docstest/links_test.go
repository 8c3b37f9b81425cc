package docstest

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// links returns the page's relative links, each from the root of the repository.
func links(p Page) (targets []string) {
	prose := codeSpan.ReplaceAllString(fenced.ReplaceAllString(p.Text, ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, p.Name+target)
		case !strings.Contains(target, "://"):
			targets = append(targets, path.Join(path.Dir(p.Name), target))
		}
	}
	return targets
}

// anchors spells the page's headings as GitHub does.
func anchors(p Page) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(p.Text, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkLeadsToAFileAndItsHeading(t *testing.T) {
	for _, page := range Pages(t) {
		for _, target := range links(page) {
			file, anchor, hasAnchor := strings.Cut(target, "#")
			if _, err := os.Stat(filepath.Join(testkit.Root(), file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Name, file)
			} else if hasAnchor && !slices.Contains(anchors(Read(t, file)), anchor) {
				t.Errorf("%s links to %s, which is no heading there", page.Name, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := links(Read(t, "README.md").Section(t, "Manual"))
	for _, page := range Pages(t) {
		if strings.HasPrefix(page.Name, "docs/") && !slices.Contains(listed, page.Name) {
			t.Errorf("the README's table lacks %s", page.Name)
		}
	}
}

func TestTheManualPlacesEveryPackage(t *testing.T) {
	rows := Read(t, "docs/architecture.md").Section(t, "Packages").Rows()
	maps.Copy(rows, Read(t, "docs/contributing.md").Section(t, "Tests").Rows())
	for pattern := "*/*.go"; strings.Count(pattern, "/") <= 4; pattern = "*/" + pattern {
		files, _ := fs.Glob(os.DirFS(testkit.Root()), pattern)
		for _, file := range files {
			name := path.Dir(file)
			if rows[name] == nil && !strings.Contains(name, "testdata") {
				t.Errorf("neither Architecture nor Contributing has a row for %s", name)
				rows[name] = []string{"reported"}
			}
		}
	}
}

func TestEverySourcePathInTheManualExists(t *testing.T) {
	source := regexp.MustCompile("(?:`|\\./)((?:internal|test|cmd|deploy|scripts|proxy|ceilingmap|authn|wprest)/[\\w./-]*\\w)")
	for _, page := range Pages(t) {
		for _, match := range source.FindAllStringSubmatch(page.Text, -1) {
			if _, err := os.Stat(filepath.Join(testkit.Root(), match[1])); err != nil {
				t.Errorf("%s names %s, which does not exist", page.Name, match[1])
			}
		}
	}
}

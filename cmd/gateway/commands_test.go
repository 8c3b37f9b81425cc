package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	flag := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`)
	walk(rootCommand(), func(cmd *cobra.Command) {
		if cmd.HasParent() && cmd.HasSubCommands() {
			return
		}
		section := string(manual)
		if cmd.HasParent() {
			var found bool
			if _, section, found = strings.Cut(section, "\n## `"+cmd.CommandPath()); !found {
				t.Errorf("no section for %s", cmd.CommandPath())
			}
		}
		section, _, _ = strings.Cut(section, "\n## ")
		for _, match := range flag.FindAllStringSubmatch(cmd.LocalFlags().FlagUsages(), -1) {
			if !regexp.MustCompile(match[1] + `[^\w-]`).MatchString(section) {
				t.Errorf("the section for %s lacks %s", cmd.CommandPath(), match[1])
			}
		}
	})
}

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	walk(rootCommand(), func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has the examples %q", cmd.CommandPath(), cmd.Example)
		}
	})
}

func TestAPastedAddressBecomesTheHomePage(t *testing.T) {
	for pasted, want := range map[string]string{
		"example.com":                                        "https://example.com",
		"https://example.com//\n":                            "https://example.com",
		"https://example.com/wp-json":                        "https://example.com",
		"https://example.com/blog/wp-json/wp/v2/posts?x=/y":  "https://example.com/blog",
		"https://example.com/wp-admin/profile.php#passwords": "https://example.com",
		"https://example.com/wp-login.php?redirect_to=x":     "https://example.com",
		"https://example.com/index.php/wp-json/":             "https://example.com",
		"http://localhost:8080/?rest_route=/":                "http://localhost:8080",
		"https://wp-admin.example.com/wp-jsonic/":            "https://wp-admin.example.com/wp-jsonic",
	} {
		if got := homeURL(pasted); got != want {
			t.Errorf("homeURL(%q) = %q, want %q", pasted, got, want)
		}
	}
}

func TestEachSpellingOfATargetNamesItsRoute(t *testing.T) {
	for target, want := range map[string]string{
		"/":                             "/wp-json/",
		"wp/v2/posts":                   "/wp-json/wp/v2/posts",
		"/wp/v2/posts?status=draft":     "/wp-json/wp/v2/posts?status=draft",
		"/wp-json/wp/v2/posts/a%2Fb":    "/wp-json/wp/v2/posts/a%2Fb",
		"/wp/wp-json/wp/v2/posts":       "/wp-json/wp/v2/posts",
		"/?rest_route=/wp/v2/posts":     "/?rest_route=/wp/v2/posts",
		"/wp-admin/options.php":         "/wp-admin/options.php",
		"https://a.example/wp/wp-json/": "/wp-json/",
		"https://b.example/wp-json/x":   "/wp-json/x",
		"https://a.example/wp/hello/":   "/hello/",
	} {
		if got, err := requestURI(target, "https://a.example/wp", ""); got != want || err != nil {
			t.Errorf("requestURI(%q) = %q, %v; want %q", target, got, err, want)
		}
	}
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

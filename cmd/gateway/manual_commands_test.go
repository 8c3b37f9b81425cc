package main

import (
	"regexp"
	"strings"
	"testing"

	"wp-agent-gateway/internal/docstest"
)

func TestTheReferenceNamesOnlyRealCommandsAndFlags(t *testing.T) {
	flag := regexp.MustCompile("(?m)^\\| `--([\\w-]+)")
	for _, section := range strings.Split(docstest.Read(t, "docs/reference/commands.md").Text, "\n## `gateway ")[1:] {
		usage, _, _ := strings.Cut(section, "`")
		cmd, _, err := rootCommand().Find(strings.Fields(usage))
		if err != nil || cmd.HasSubCommands() {
			t.Errorf("gateway %s is no command: %v", usage, err)
			continue
		}
		for _, match := range flag.FindAllStringSubmatch(section, -1) {
			if cmd.Flag(match[1]) == nil {
				t.Errorf("gateway %s has no --%s", usage, match[1])
			}
		}
	}
}

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	shellBlock := regexp.MustCompile("(?ms)^```(?:sh|console)\n.*?^```")
	commandLine := regexp.MustCompile(`(?m)(?:^|^\$ |\$\(|bin/|sudo | -- )gateway(?:ctl)? ([^#&|)\n]+)`)
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S*\$\(.*|\S+`)
	found := 0
	for _, page := range docstest.Pages(t) {
		for _, line := range commandLine.FindAllStringSubmatch(strings.Join(shellBlock.FindAllString(page.Text, -1), "\n"), -1) {
			found++
			cmd, args, err := rootCommand().Find(word.FindAllString(line[1], -1))
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil || cmd.HasSubCommands() {
				t.Errorf("%s: gateway %s is no whole command: %v", page.Name, line[1], err)
			}
		}
	}
	if found == 0 {
		t.Error("found no command line")
	}
}

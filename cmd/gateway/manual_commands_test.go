package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"wp-agent-gateway/test/docstest"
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
	commandLine := regexp.MustCompile(`(?m)(?:^|^\$ |\$\(|bin/|sudo | -- )gateway(?:ctl)? ([^#&|>)\n]+)`)
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S*\$\(.*|\S+`)
	found := 0
	for _, page := range docstest.Pages(t) {
		script := strings.ReplaceAll(strings.Join(shellBlock.FindAllString(page.Text, -1), "\n"), "\\\n", "")
		for _, line := range commandLine.FindAllStringSubmatch(script, -1) {
			found++
			if err := parseCommandLine(word.FindAllString(line[1], -1)); err != nil {
				t.Errorf("%s: gateway %s is no whole command: %v", page.Name, line[1], err)
			}
		}
	}
	if found == 0 {
		t.Error("found no command line")
	}
}

// parseCommandLine checks a command with its flags and arguments, and does not run it.
func parseCommandLine(words []string) error {
	cmd, args, err := rootCommand().Find(words)
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() {
		return errors.New("it names a group of commands")
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

package main

import (
	"os"
	"regexp"
	"testing"
)

func TestTheRunbooksUseRealCommandsAndFlags(t *testing.T) {
	page, err := os.ReadFile("../../docs/runbooks.md")
	if err != nil {
		t.Fatal(err)
	}
	lines := regexp.MustCompile("(?m)(?:^|`)gateway ([^`\n]+)").FindAllStringSubmatch(string(page), -1)
	if len(lines) == 0 {
		t.Fatal("the runbooks have no commands")
	}
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	for _, line := range lines {
		cmd, args, err := rootCommand().Find(word.FindAllString(line[1], -1))
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil || cmd.HasSubCommands() {
			t.Errorf("gateway %s is no whole command: %v", line[1], err)
		}
	}
}

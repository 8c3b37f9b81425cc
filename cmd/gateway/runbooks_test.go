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
		if err := parseCommandLine(word.FindAllString(line[1], -1)); err != nil {
			t.Errorf("gateway %s is no whole command: %v", line[1], err)
		}
	}
}

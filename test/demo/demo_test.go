package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wp-agent-gateway/test/chromium"
	"wp-agent-gateway/test/gatewaytest"
)

func TestTheStoryRunsToItsEndAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	binary := gatewaytest.Build(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	screen, out := io.Pipe()
	go func() { out.CloseWithError(run(ctx, binary, out)) }()

	var transcript string
	lines := bufio.NewScanner(screen)
	for lines.Scan() {
		if transcript += lines.Text() + "\n"; strings.Contains(lines.Text(), "Ctrl-C") {
			pasted := regexp.MustCompile(`TOKEN=eyJ.*\n *curl .*`).FindString(transcript)
			if reply, err := exec.Command("sh", "-c", pasted).Output(); err != nil || !strings.Contains(string(reply), "own_publish_post") {
				t.Errorf("the printed curl line gave %q, %v", reply, err)
			}
			link := regexp.MustCompile(`http://\S+/signin\S+`).FindString(transcript)
			if page, err := exec.Command("curl", "--fail", link).Output(); err != nil || !strings.Contains(string(page), "This link works once") {
				t.Errorf("the printed link %q gave %q, %v", link, page, err)
			}
			acceptAsThePrintedEditor(t, transcript)
			interrupt()
		}
	}
	if lines.Err() != nil {
		t.Fatalf("%v\n%s", lines.Err(), transcript)
	}
	for _, line := range []string{
		"New drafts in the database: 1", "Refused by the ceiling: 224", "Junk posts in the database: 0",
		"Refusals in the audit log: 224", "Refusals in the metrics: 224", "Times that it was sent to the site: 1",
		"Junk posts published: 5", "Junk posts in the trash: 4", "Posts that the editor fixed, still published: 1",
		"Newsletter issues read without a rule: 2", "Press Ctrl-C to stop.",
	} {
		if !strings.Contains(transcript, line+"\n") {
			t.Fatalf("no %q in:\n%s", line, transcript)
		}
	}
	for _, address := range regexp.MustCompile(`127\.0\.0\.1:\d+`).FindAllString(transcript, -1) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			t.Errorf("%s still listens", address)
		}
	}
	config := regexp.MustCompile(`GATEWAY_CONFIG='(.*)'`).FindStringSubmatch(transcript)[1]
	if _, err := os.Stat(filepath.Dir(config)); !os.IsNotExist(err) {
		t.Errorf("the demo's directory is left: %v", err)
	}
}

func acceptAsThePrintedEditor(t *testing.T, transcript string) {
	printed := regexp.MustCompile(`Link: +(\S+)\s+Login: +(\S+)\s+Password: (\S+)`).FindStringSubmatch(transcript)
	if printed == nil {
		t.Fatalf("no editor's login in:\n%s", transcript)
	}
	b := chromium.Start(t)
	b.Open(printed[1])
	b.Click("main a")
	b.SignInToWordPress(printed[2], printed[3])
	b.Click("#approve")
	b.Shows("h1", "Winter opening hours")
	b.Click("#accept")
	b.Shows("#outcome", "editor accepted this call")
}

func TestAFigureThatIsOffFailsTheDemo(t *testing.T) {
	s := &stage{out: io.Discard}
	if err := s.figure("Junk posts", 1, 0); err == nil || !strings.Contains(err.Error(), "counted 1, and expected 0") {
		t.Errorf("got %v", err)
	}
}

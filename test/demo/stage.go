package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"wp-agent-gateway/test/wptest"
)

// stage is what the acts share. The first act fills it.
type stage struct {
	out    io.Writer
	binary string
	dir    string

	site   *wptest.Site
	server *server
	client *http.Client
	token  string
	// refused counts the refusals that the agent has received.
	refused int

	webhook *webhook
	// tokens are those of the agents that join later, by name.
	tokens map[string]string
	// junk holds the ids of the posts that the runaway agent made.
	junk []int64
	// review is how the operator reads and accepts the approval that an event tells of.
	review func(context.Context, *stage, event) error
}

func newStage(binary string, out io.Writer) (*stage, error) {
	binary, err := filepath.Abs(binary)
	if err == nil {
		_, err = os.Stat(binary)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; build the gateway with make build", err)
	}
	dir, err := os.MkdirTemp("", "gateway-demo-")
	return &stage{out: out, binary: binary, dir: dir, tokens: map[string]string{}, review: reviewInTerminal}, err
}

func (s *stage) close() error {
	var errs []error
	if s.client != nil {
		s.client.CloseIdleConnections()
	}
	if s.server != nil {
		errs = append(errs, s.server.stop())
	}
	if s.webhook != nil {
		s.webhook.Close()
	}
	if s.site != nil {
		errs = append(errs, s.site.Stop())
	}
	return errors.Join(append(errs, os.RemoveAll(s.dir))...)
}

// say prints under the act's title.
func (s *stage) say(format string, args ...any) {
	for line := range strings.SplitSeq(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"), "\n") {
		fmt.Fprintln(s.out, strings.TrimRight("   "+line, " "))
	}
}

// figure prints a count, and fails if it is not the one that the story needs.
func (s *stage) figure(what string, got, want int) error {
	s.say("%s: %d", what, got)
	if got != want {
		return fmt.Errorf("%s: counted %d, and expected %d", what, got, want)
	}
	return nil
}

func (s *stage) configPath() string { return filepath.Join(s.dir, "gateway.yaml") }

func (s *stage) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.binary, args...) //nolint:gosec // the gateway that make has just built
	cmd.Env = append(os.Environ(), "GATEWAY_CONFIG="+s.configPath(), "WP_APP_PASSWORD="+s.site.Users["administrator"].Password)
	return cmd
}

// gateway runs one of the gateway's commands, and returns its standard output.
func (s *stage) gateway(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := s.command(ctx, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("gateway %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(stdout), nil
}

// show is gateway, with the command and its output printed.
func (s *stage) show(ctx context.Context, args ...string) error {
	output, err := s.gateway(ctx, args...)
	s.say("\n$ gateway %s\n%s", strings.Join(args, " "), output)
	return err
}

// call sends a REST request as the agent that has the token.
func (s *stage) call(ctx context.Context, token, method, route, body string) (int, []byte, error) {
	return s.send(ctx, method, s.server.public+"/wp-json"+route, body,
		http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}})
}

func (s *stage) send(ctx context.Context, method, url, body string, header http.Header) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	reply, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return reply.StatusCode, content, err
}

// countPosts asks the site's database, and not the gateway.
func (s *stage) countPosts(ctx context.Context, where string, args ...any) (int, error) {
	rows, err := s.site.Query(ctx, "SELECT COUNT(*) FROM wp_posts WHERE "+where, args...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(rows[0][0])
}

// postFigure is figure for a count of posts.
func (s *stage) postFigure(ctx context.Context, what string, want int, where string, args ...any) error {
	got, err := s.countPosts(ctx, where, args...)
	if err != nil {
		return err
	}
	return s.figure(what, got, want)
}

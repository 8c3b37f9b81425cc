package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

var listening = regexp.MustCompile(`msg=listening public=(\S+) admin=(\S+) `)

// server is a running gateway serve.
type server struct {
	*wptest.Process
	public, admin string
	logPath       string
}

// serve starts the gateway, and waits until it has logged its addresses.
func (s *stage) serve(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "serve.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(context.WithoutCancel(ctx), "serve")
	cmd.Stderr = log
	process, err := wptest.Spawn(cmd)
	if err != nil {
		return err
	}
	s.server = &server{Process: process, logPath: log.Name()}
	return testkit.Await(ctx, "the gateway to listen", s.server.isListening)
}

func (s *server) isListening() (bool, error) {
	if s.HasExited() {
		return false, errors.New("the gateway did not start")
	}
	log, err := os.ReadFile(s.logPath)
	found := listening.FindSubmatch(log)
	if found != nil {
		s.public, s.admin = string(found[1]), string(found[2])
	}
	return found != nil, err
}

func (s *server) stop() error {
	s.Stop()
	// Stopped before it listened, it may not have been ready for the signal.
	if s.Err == nil || s.public == "" && !s.Cmd.ProcessState.Exited() {
		return nil
	}
	log, err := os.ReadFile(s.logPath)
	return errors.Join(fmt.Errorf("gateway serve: %w\n%s", s.Err, log), err)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"

	"wp-agent-gateway/test/testkit"
)

var listening = regexp.MustCompile(`msg=listening public=(\S+) admin=(\S+) `)

// server is a running gateway serve.
type server struct {
	public, admin string

	cmd     *exec.Cmd
	logPath string
	// err is set when exited is closed.
	err    error
	exited chan struct{}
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
	// In a group of its own it misses Ctrl-C, so that stop's signal is its first.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	server, started := &server{cmd: cmd, logPath: log.Name(), exited: make(chan struct{})}, make(chan error)
	go func() {
		runtime.LockOSThread() // Pdeathsig fires when the starting thread ends
		defer runtime.UnlockOSThread()
		defer close(server.exited)
		started <- cmd.Start()
		server.err = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	s.server = server
	return testkit.Await(ctx, "the gateway to listen", server.isListening)
}

func (s *server) isListening() (bool, error) {
	select {
	case <-s.exited:
		return false, errors.New("the gateway did not start")
	default:
	}
	log, err := os.ReadFile(s.logPath)
	found := listening.FindSubmatch(log)
	if found != nil {
		s.public, s.admin = string(found[1]), string(found[2])
	}
	return found != nil, err
}

func (s *server) stop() error {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	<-s.exited
	// Stopped before it listened, it may not have been ready for the signal.
	if s.err == nil || s.public == "" && !s.cmd.ProcessState.Exited() {
		return nil
	}
	log, err := os.ReadFile(s.logPath)
	return errors.Join(fmt.Errorf("gateway serve: %w\n%s", s.err, log), err)
}

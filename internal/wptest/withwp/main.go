// Command withwp starts WordPress, runs a command whose test processes all share that one site, and
// stops it again:
//
//	withwp go test ./...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"wp-agent-gateway/internal/wptest"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: withwp COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "withwp:", err)
		os.Exit(1)
	}
}

func run(program string, args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	site, err := wptest.Start(ctx, wptest.Latest)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.Stop()) }()
	shared, err := site.Share()
	if err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, program, args...) //nolint:gosec // running the caller's command is the job
	cmd.Env = append(os.Environ(), shared)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd.Run()
}

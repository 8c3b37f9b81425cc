// Command withwp starts WordPress, runs a command whose test processes share it, and stops it again.
// With a site for each package that runs at one time, none waits for another:
//
//	withwp -sites 3 go test -p 3 ./...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"wp-agent-gateway/test/wptest"
)

func main() {
	count := flag.Int("sites", 1, "how many sites to start")
	if flag.Parse(); flag.NArg() == 0 || *count < 1 {
		fmt.Fprintln(os.Stderr, "usage: withwp [-sites N] COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(*count, flag.Arg(0), flag.Args()[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withwp:", err)
		os.Exit(1)
	}
}

func run(count int, program string, args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	sites := make([]*wptest.Site, count)
	for i := range sites {
		if sites[i], err = wptest.Start(ctx, wptest.Latest); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, sites[i].Stop()) }()
	}
	shared, err := wptest.Share(sites...)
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

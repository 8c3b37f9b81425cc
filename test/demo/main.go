// Command demo shows the gateway at work in front of a real WordPress. Run it with make demo.
//
// It drives the built binary through its commands, on loopback, in a temporary
// directory. Every figure that it prints is counted from replies, the database,
// the audit log or the metrics, and one that is off fails it. Nothing outlives it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// act is one part of the story. Each has a file of its own.
type act struct {
	title string
	play  func(context.Context, *stage) error
}

func story() []act {
	return []act{
		{"The gateway holds an administrator's password; the agent gets a token", actSetup},
		{"The agent reads, and drafts a post", actWork},
		{"The agent loops, trying to publish", actLoop},
		{"The operator sees every refusal", actEvidence},
		{"The operator adds two agents and a webhook", actMoreAgents},
		{"An agent asks to publish, and a person accepts", actApproval},
		{"An agent that may publish runs away, and its budget stops it", actRunaway},
		{"One command takes it back, and spares an editor's work", actUndo},
		{"One command gives an agent a user of its own, and plugins work without a rule", actOwnUser},
		{"Your turn", actYourTurn},
	}
}

func main() {
	binary := flag.String("gateway", "bin/gateway", "the gateway's binary")
	flag.Parse()
	// SIGPIPE among them, so that a closed output still ends in a clean-up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go whenOrphaned(stop)
	if err := run(ctx, *binary, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

// whenOrphaned notices the end of "go run", which does not pass SIGTERM on.
func whenOrphaned(stop func()) {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(200 * time.Millisecond)
	}
	stop()
}

// run tells the story, and stays up until ctx ends.
func run(ctx context.Context, binary string, out io.Writer) (err error) {
	s, err := newStage(binary, out)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, s.close()); err == nil {
			fmt.Fprintln(out, "\nStopped the gateway and WordPress, and removed their files.")
		}
	}()
	for i, act := range story() {
		fmt.Fprintf(out, "\n%d. %s\n\n", i+1, act.title)
		if err := act.play(ctx, s); ctx.Err() != nil {
			return nil // Ctrl-C is no failure
		} else if err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nPress Ctrl-C to stop.")
	select {
	case <-ctx.Done():
		return nil
	case <-s.server.Exited:
		return errors.New("the gateway stopped by itself")
	}
}

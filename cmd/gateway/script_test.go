package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"wp-agent-gateway/internal/operator/starter"
	"wp-agent-gateway/test/wptest"
)

type (
	siteKey   struct{}
	serverKey struct{}

	scriptSite struct {
		*wptest.Site
		t testing.TB
	}
	scriptServer struct{ *exec.Cmd }
)

// scriptCommands are what transcripts can say beyond testscript's own commands.
func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "capture": capture, "eventually": eventually, "private": private, "nowhere": nowhere,
		"serve": startServer, "signal": signalServer, "stopped": serverStopped, "call": call,
		"fingerprint": func(ts *testscript.TestScript, _ []string) {
			site := ts.Value(siteKey{}).(scriptSite)
			fmt.Fprintln(ts.Stdout(), site.Fingerprint(site.t))
		},
		// php FILE NAME runs the file in WordPress, with $name set.
		"php": func(ts *testscript.TestScript, args []string) {
			site := ts.Value(siteKey{}).(scriptSite)
			fmt.Fprintf(ts.Stdout(), "%s", site.PHP(site.t, "$name = '"+args[1]+"';\n"+ts.ReadFile(args[0]), nil))
		},
		"plugin": func(ts *testscript.TestScript, args []string) {
			site := ts.Value(siteKey{}).(scriptSite)
			site.Plugin(site.t, "transcript", os.Expand(ts.ReadFile(args[0]), func(name string) string { return ts.Getenv(name) }))
		},
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			command(ts, args)
		}
	}
	return commands
}

// exits STATUS PROGRAM ARG... runs a program and wants that exit status.
func exits(ts *testscript.TestScript, args []string) {
	wantStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func wantStatus(ts *testscript.TestScript, err error, want string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != want {
		ts.Fatalf("exit status %d, want %s", status, want)
	}
}

// capture NAME FILE PATTERN sets a variable to the first match.
func capture(ts *testscript.TestScript, args []string) {
	found := regexp.MustCompile(args[2]).FindString(ts.ReadFile(args[1]))
	if found == "" {
		ts.Fatalf("nothing in %s matches %s", args[1], args[2])
	}
	ts.Setenv(args[0], found)
}

// call TOKEN URL CURL-ARG... prints the reply's body, and then its status on a line of its own.
func call(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("curl", slices.Concat([]string{
		"-sS", "--max-time", "30", "--cacert", "state/tls/cert.pem", "-w", `\n%{http_code}\n`, "-H", "Authorization: Bearer " + args[0],
	}, args[1:])...))
}

// eventually PATTERN FILE, or eventually PATTERN call ARG..., waits for a match.
func eventually(ts *testscript.TestScript, args []string) {
	pattern, last := regexp.MustCompile("(?m)"+args[0]), ""
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if args[1] == "call" {
			call(ts, args[2:])
			last = ts.ReadFile("stdout")
		} else if content, err := os.ReadFile(ts.MkAbs(args[1])); err == nil {
			last = string(content)
		}
		if pattern.MatchString(last) {
			return
		}
	}
	ts.Fatalf("no match for %s in:\n%s", args[0], last)
}

// startServer runs gateway serve with its output in serve.log, and sets $PUBLIC and $ADMIN.
func startServer(ts *testscript.TestScript, _ []string) {
	log, err := os.Create(ts.MkAbs("serve.log"))
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command("gateway", "serve")
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), log, log
	for _, name := range []string{"GORACE", "SITE", starter.PasswordVariable} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	ts.Value(serverKey{}).(*scriptServer).Cmd = cmd
	ts.Defer(func() {
		if cmd.Process.Kill() == nil {
			_ = cmd.Wait()
		}
	})
	const listening = `msg=listening public=(\S+) admin=(\S+) `
	eventually(ts, []string{listening, "serve.log"})
	addresses := regexp.MustCompile(listening).FindStringSubmatch(ts.ReadFile("serve.log"))
	ts.Setenv("PUBLIC", addresses[1])
	ts.Setenv("ADMIN", addresses[2])
}

func signalServer(ts *testscript.TestScript, args []string) {
	signals := map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}
	ts.Check(ts.Value(serverKey{}).(*scriptServer).Process.Signal(signals[args[0]]))
}

// stopped STATUS waits for the server to exit.
func serverStopped(ts *testscript.TestScript, args []string) {
	err := ts.Value(serverKey{}).(*scriptServer).Wait()
	ts.Logf("%s", ts.ReadFile("serve.log"))
	wantStatus(ts, err, args[0])
}

// private DIR wants everything in a directory to be its owner's alone.
func private(ts *testscript.TestScript, args []string) {
	eachFile(ts, args[0], func(path string, info fs.FileInfo) {
		if info.Mode().Perm()&0o077 != 0 {
			ts.Fatalf("%s has mode %v", path, info.Mode())
		}
	})
}

// nowhere SECRET PATH... wants no file there to hold the secret.
func nowhere(ts *testscript.TestScript, args []string) {
	for _, root := range args[1:] {
		eachFile(ts, root, func(path string, info fs.FileInfo) {
			if info.Mode().IsRegular() && strings.Contains(ts.ReadFile(path), args[0]) {
				ts.Fatalf("%s holds the secret", path)
			}
		})
	}
}

func eachFile(ts *testscript.TestScript, root string, visit func(string, fs.FileInfo)) {
	ts.Check(filepath.Walk(ts.MkAbs(root), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info)
		}
		return err
	}))
}

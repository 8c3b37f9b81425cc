package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	superuser    = "gateway"
	nobody       = 65534
	startTimeout = time.Minute
)

// supervise runs the server until its input ends, which it does however the test binary exits.
const supervise = `"$@" & read -r _; kill -QUIT $!; wait; rm -rf "$PWD"`

type server struct {
	url url.URL
	// lifeline is the supervisor's input. The garbage collector would close it.
	lifeline io.Closer
}

func start() (*server, error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	if err := initialize(dir, password); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	log, err := os.Create(filepath.Join(dir, "log"))
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := command(dir, "sh", "-c", supervise, "sh", Program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "",
		"--fsync=off", "--shared_buffers=16MB", "--max_connections=200", "--autovacuum=off",
		"--dynamic_shared_memory_type=mmap", "--shared_preload_libraries=pg_stat_statements")
	cmd.Stdout, cmd.Stderr = log, log
	s := &server{url: url.URL{Scheme: "postgres", User: url.UserPassword(superuser, password), Host: address, Path: "/postgres", RawQuery: "sslmode=disable"}}
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(20 * time.Millisecond) {
		if err = s.exec("SELECT"); err == nil {
			return s, nil
		} else if time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("%w\n%s", err, output)
		}
	}
}

// initialize makes a cluster that sorts text as English does, like most real ones and unlike SQLite.
func initialize(dir, password string) error {
	passwordFile := filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := errors.Join(os.Chown(dir, nobody, nobody), os.Chown(passwordFile, nobody, nobody)); err != nil {
			return err
		}
	}
	output, err := command(dir, Program("initdb"), "-D", "data", "-U", superuser, "--pwfile=password", "--auth=md5", "--no-sync",
		"--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w; scripts/setup installs it\n%s", err, output)
	}
	return nil
}

func command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...) //nolint:gosec // PostgreSQL's own programs
	cmd.Dir = dir
	// In a process group of its own it misses the terminal's Ctrl-C, and so lives to clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Program finds one of PostgreSQL's programs, which Debian keeps off the PATH.
func Program(name string) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		return found[len(found)-1]
	}
	return name
}

func (s *server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url.String())
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

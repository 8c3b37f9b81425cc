package wptest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// server is a child process, with any workers of its own.
type server struct {
	pid    int
	exited chan struct{}
}

// serve starts a server and waits until it accepts connections at the address.
func (s *Site) serve(ctx context.Context, name, network, address, program string, args ...string) error {
	log, err := os.OpenFile(s.path(name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(program, args...) //nolint:gosec // one of the servers that findPrograms found
	cmd.Stdout, cmd.Stderr = log, log
	server, err := spawn(cmd)
	if err != nil {
		return err
	}
	s.servers = append(s.servers, server)

	for {
		if conn, err := net.DialTimeout(network, address, time.Second); err == nil {
			return conn.Close()
		}
		select {
		case <-server.exited:
			return fmt.Errorf("%s exited:\n%s", name, s.log(name))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w\n%s", name, ctx.Err(), s.log(name))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func spawn(cmd *exec.Cmd) (*server, error) {
	// In a process group of its own it misses the terminal's Ctrl-C, and so outlives its clients.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Pdeathsig fires when the starting thread ends, so that thread is held for the child's life.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // a server's log says more than its exit status
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &server{pid: cmd.Process.Pid, exited: exited}, nil
}

// stop kills the whole process group: nothing that a site holds is worth a clean shutdown.
func (s *server) stop() {
	select {
	case <-s.exited:
	default:
		_ = syscall.Kill(-s.pid, syscall.SIGKILL) // fails only if it has just exited
		<-s.exited
	}
}

func (s *Site) log(server string) string {
	text, err := os.ReadFile(s.path(server + ".log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

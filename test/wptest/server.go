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

// serve starts a server and waits until it accepts connections at the address.
func (s *Site) serve(ctx context.Context, name, network, address, program string, args ...string) error {
	log, err := os.OpenFile(s.path(name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(program, args...) //nolint:gosec // one of the servers that findPrograms found
	cmd.Stdout, cmd.Stderr = log, log
	server, err := Spawn(cmd)
	if err != nil {
		return err
	}
	s.servers = append(s.servers, server)

	for {
		if conn, err := net.DialTimeout(network, address, time.Second); err == nil {
			return conn.Close()
		}
		select {
		case <-server.Exited:
			return fmt.Errorf("%s exited:\n%s", name, s.log(name))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w\n%s", name, ctx.Err(), s.log(name))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// kill ends a server's whole process group: nothing that a site holds is worth a clean shutdown.
func kill(server *Process) {
	if !server.HasExited() {
		_ = syscall.Kill(-server.Cmd.Process.Pid, syscall.SIGKILL) // fails only if it has just exited
		<-server.Exited
	}
}

func (s *Site) log(server string) string {
	text, err := os.ReadFile(s.path(server + ".log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Process is a server that ends with the process that started it.
type Process struct {
	Cmd *exec.Cmd
	// Err is set when Exited is closed.
	Err    error
	Exited chan struct{}
}

// Spawn starts a server in a process group of its own, where it misses the terminal's Ctrl-C and so outlives its clients.
func Spawn(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	p, started := &Process{Cmd: cmd, Exited: make(chan struct{})}, make(chan error)
	go func() {
		// Pdeathsig fires when the starting thread ends, so that thread is held for the child's life.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.Exited)
		started <- cmd.Start()
		p.Err = cmd.Wait()
	}()
	return p, <-started
}

// HasExited does not wait.
func (p *Process) HasExited() bool {
	select {
	case <-p.Exited:
		return true
	default:
		return false
	}
}

// Stop asks the server to end, and waits until it has.
func (p *Process) Stop() {
	_ = p.Cmd.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	<-p.Exited
}

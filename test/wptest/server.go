package wptest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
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

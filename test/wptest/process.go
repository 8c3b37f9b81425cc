package wptest

import (
	"os/exec"
	"runtime"
	"syscall"
)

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

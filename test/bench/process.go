package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"wp-agent-gateway/test/testkit"
)

// process is a server that the bench has started.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// freeAddress asks the kernel for a loopback port.
func freeAddress() (string, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return socket.Addr().String(), socket.Close()
}

// serve starts a server, and waits until it accepts connections at the address.
func (b *bench) serve(ctx context.Context, address string, env []string, program string, args ...string) (*process, error) {
	output, err := os.CreateTemp(b.dir, "output-")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(program, args...) //nolint:gosec // one of the contenders
	cmd.Stdout, cmd.Stderr, cmd.Env = output, output, append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w: make bench builds or installs it", err)
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	b.processes = append(b.processes, p)
	go func() {
		_ = cmd.Wait() // its output says more than its exit status
		close(p.exited)
	}()
	return p, testkit.Await(ctx, program+" to listen", func() (bool, error) {
		if p.hasExited() {
			text, _ := os.ReadFile(output.Name())
			return false, fmt.Errorf("%s exited:\n%s", program, text)
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil, nil
	})
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	<-p.exited
}

// stopFrom ends all but the first n processes.
func (b *bench) stopFrom(n int) {
	for _, p := range slices.Backward(b.processes[n:]) {
		p.stop()
	}
	b.processes = b.processes[:n]
}

// The fields of /proc/PID/status that megabytes reads.
const (
	resident     = "VmRSS:"
	peakResident = "VmHWM:"
)

func megabytes(pid int, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(string(status), field)
	var kibibytes float64
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes * 1024 / 1e6, err
}

// cpuTime is what a process and its running workers have used.
func cpuTime(pid string) (time.Duration, error) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system int64 // in hundredths of a second
	if _, err := fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system); err != nil {
		return 0, err
	}
	total := time.Duration(user+system) * 10 * time.Millisecond
	workers, err := os.ReadFile("/proc/" + pid + "/task/" + pid + "/children")
	if err != nil {
		return 0, err
	}
	for worker := range strings.FieldsSeq(string(workers)) {
		used, err := cpuTime(worker)
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}

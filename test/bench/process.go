package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// freeAddress asks the kernel for a loopback port.
func freeAddress() (string, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return socket.Addr().String(), socket.Close()
}

// serve starts a server, and waits until it accepts connections at the address.
func (b *bench) serve(ctx context.Context, address string, env []string, program string, args ...string) (*wptest.Process, error) {
	output, err := os.CreateTemp(b.dir, "output-")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(program, args...) //nolint:gosec // one of the contenders
	cmd.Stdout, cmd.Stderr, cmd.Env = output, output, append(os.Environ(), env...)
	p, err := wptest.Spawn(cmd)
	if err != nil {
		return nil, fmt.Errorf("%w: make bench builds or installs it", err)
	}
	b.processes = append(b.processes, p)
	return p, testkit.Await(ctx, program+" to listen", func() (bool, error) {
		if p.HasExited() {
			text, _ := os.ReadFile(output.Name())
			return false, fmt.Errorf("%s exited:\n%s", program, text)
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil, nil
	})
}

// stopFrom ends all but the first n processes.
func (b *bench) stopFrom(n int) {
	for _, p := range slices.Backward(b.processes[n:]) {
		p.Stop()
	}
	b.processes = b.processes[:n]
}

// The fields of /proc/PID/status that megabytes reads.
const (
	resident      = "VmRSS:"
	residentFiles = "RssFile:"
	peakResident  = "VmHWM:"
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

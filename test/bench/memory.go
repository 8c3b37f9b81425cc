package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// settle is how long a gateway takes to see that it is idle.
const settle = 5 * time.Second

func (b *bench) measureMemory(ctx context.Context) error {
	return b.forUsers(func(u user) error {
		defer b.stopFrom(len(b.processes))
		g, err := b.startGateway(ctx, settings{user: u})
		if err != nil {
			return err
		}
		if _, err := b.sample(ctx, entry{g, b.loads["read"]}); err != nil {
			return err
		}
		time.Sleep(settle)
		idle, err := megabytes(g.Cmd.Process.Pid, resident)
		if err != nil {
			return err
		}
		binary, err := megabytes(g.Cmd.Process.Pid, residentFiles)
		if err != nil {
			return err
		}
		figure := fmt.Sprintf("%.1f MB idle (%.1f of it the mapped binary)", idle, binary)
		for _, name := range []string{"read", "list"} {
			if _, _, err := b.drive(ctx, entry{g, b.loads[name]}, b.turn); err != nil {
				return err
			}
			peak, err := megabytes(g.Cmd.Process.Pid, peakResident)
			if err != nil {
				return err
			}
			figure += fmt.Sprintf(", %.0f MB at the peak of the %s", peak, name)
		}
		b.report.add(fmt.Sprint("Memory, with ", u), figure)
		return nil
	})
}

const soakParts = 10

// measureSoak gives the memory of each tenth. In the first, the heap is still finding its size.
// Under load the collector's limit would hide a slow leak, so it also gives what is left once the load has stopped.
func (b *bench) measureSoak(ctx context.Context) error {
	g, err := b.startGateway(ctx, settings{user: own})
	if err != nil {
		return err
	}
	var medians, atRest []float64
	for part := range soakParts {
		sizes, err := watch(g.Cmd.Process.Pid, resident, 100*time.Millisecond, func() error {
			_, _, err := b.drive(ctx, entry{g, b.loads["read"]}, b.soak/soakParts)
			return err
		})
		if err != nil {
			return err
		}
		if medians = append(medians, median(sizes)); part != 1 && part != soakParts-1 {
			continue
		}
		time.Sleep(settle)
		size, err := megabytes(g.Cmd.Process.Pid, resident)
		if err != nil {
			return err
		}
		atRest = append(atRest, size)
	}
	b.report.add(fmt.Sprintf("Memory over %v of reads, by tenths", b.soak),
		fmt.Sprintf("%s MB, in %d calls", strings.Trim(fmt.Sprintf("%.0f", medians), "[]"), g.log.records))
	b.report.add("… at rest after the second tenth, and after the last", fmt.Sprintf("%.0f and %.0f MB", atRest[0], atRest[1]))
	return nil
}

// watch samples a process's megabytes while the work runs.
func watch(pid int, field string, every time.Duration, work func() error) (sizes []float64, err error) {
	done := make(chan error)
	go func() { done <- work() }()
	for {
		if size, err := megabytes(pid, field); err == nil { // the process may have just ended
			sizes = append(sizes, size)
		}
		select {
		case err := <-done:
			if err == nil && sizes == nil {
				err = fmt.Errorf("process %d showed no %s", pid, field)
			}
			return sizes, err
		case <-time.After(every):
		}
	}
}

// measureVerify checks the log that a load has left, and again when it is some four times as long.
func (b *bench) measureVerify(ctx context.Context) error {
	g, err := b.startGateway(ctx, settings{user: own})
	if err != nil {
		return err
	}
	var runs []verification
	for _, length := range []time.Duration{b.turn, 3 * b.turn} {
		if _, _, err := b.drive(ctx, entry{g, b.loads["read"]}, length); err != nil {
			return err
		}
		run, err := b.verify(ctx, g)
		if err != nil {
			return err
		}
		runs = append(runs, run)
	}
	short, long := runs[0], runs[1]
	b.report.add("`audit verify`", fmt.Sprintf("%.0f records/s", long.perSecond))
	b.report.add("`audit verify`, peak memory", fmt.Sprintf("%.0f MB for %d records, %.0f MB for %d", short.peak, short.records, long.peak, long.records))
	return nil
}

type verification struct {
	records         int
	perSecond, peak float64
}

func (b *bench) verify(ctx context.Context, g *contender) (v verification, err error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, b.binary, "audit", "verify", "--config", g.config) //nolint:gosec // the gateway under test
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return v, err
	}
	// Not the peak that Wait reports, which starts from this process's own.
	sizes, err := watch(cmd.Process.Pid, peakResident, 10*time.Millisecond, cmd.Wait)
	took := time.Since(began)
	if err != nil {
		return v, fmt.Errorf("audit verify: %w\n%s", err, &output)
	}
	_, count, _ := strings.Cut(strings.ReplaceAll(output.String(), ",", ""), "Intact:")
	if _, err := fmt.Sscan(count, &v.records); err != nil || v.records < g.log.records {
		return v, fmt.Errorf("the log has %d records, and audit verify said: %s", g.log.records, &output)
	}
	v.perSecond, v.peak = float64(v.records)/took.Seconds(), slices.Max(sizes)
	return v, nil
}

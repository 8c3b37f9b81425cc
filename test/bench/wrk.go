package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const connections = 32

// entry is a contender with its load.
type entry struct {
	*contender
	load load
}

// turns are an entry's results, one for each round.
type turns struct{ perSecond, cpuMicros []float64 }

func (t turns) String() string {
	return fmt.Sprintf("%.0f/s (%.0f–%.0f), %.0f µs of CPU", median(t.perSecond), slices.Min(t.perSecond), slices.Max(t.perSecond), median(t.cpuMicros))
}

// against compares round by round, so that a machine whose speed drifts favours neither.
func (t turns) against(other turns) string {
	return fmt.Sprintf("%.2f× the calls and %.2f× the CPU of its %v", medianRatio(t.perSecond, other.perSecond), medianRatio(t.cpuMicros, other.cpuMicros), other)
}

func medianRatio(ours, theirs []float64) float64 {
	ratios := make([]float64, len(ours))
	for round := range ours {
		ratios[round] = ours[round] / theirs[round]
	}
	return median(ratios)
}

// race gives the entries turns. Each round starts with another.
func (b *bench) race(ctx context.Context, rounds int, entries ...entry) ([]turns, error) {
	results := make([]turns, len(entries))
	for round := range rounds {
		for place := range entries {
			i := (round + place) % len(entries)
			perSecond, cpuMicros, err := b.drive(ctx, entries[i], b.turn)
			if err != nil {
				return nil, err
			}
			results[i] = turns{append(results[i].perSecond, perSecond), append(results[i].cpuMicros, cpuMicros)}
		}
	}
	for i, e := range entries {
		log.Printf("  %-14s %v", e.name, results[i])
	}
	return results, nil
}

// sample makes the call once, which also has the upstream record its reply, and returns what each reply must hold.
func (b *bench) sample(ctx context.Context, e entry) ([]byte, error) {
	if e.load.status == http.StatusForbidden {
		return anyRefusal, nil
	}
	body, _, err := b.client.send(ctx, e.endpoint(), e.load.call)
	if err != nil {
		return nil, err
	}
	return e.load.judge(body, e.contender)
}

// drive is one turn. It fails unless every call was answered rightly, sent on if allowed, and recorded.
func (b *bench) drive(ctx context.Context, e entry, length time.Duration) (perSecond, cpuMicros float64, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", e.name, err)
		}
	}()
	want, err := b.sample(ctx, e)
	if err != nil {
		return 0, 0, err
	}
	// A second's lead opens connections to the upstream, and has the collector take its busy settings.
	lead, _, err := wrk(ctx, b.dir, e, want, time.Second)
	if err != nil {
		return 0, 0, err
	}
	pid := strconv.Itoa(e.Cmd.Process.Pid)
	before, noCounts := e.upstream.counts(ctx)
	cpuBefore, noCPU := cpuTime(pid)
	if err := errors.Join(noCounts, noCPU); err != nil {
		return 0, 0, err
	}
	replies, took, err := wrk(ctx, b.dir, e, want, length)
	// A loop's refusals are counted in few records, which the measure flood checks.
	if err == nil && e.log != nil && e.load.status == http.StatusOK {
		err = e.log.expect(ctx, 1+lead+replies)
	}
	after, noCounts := e.upstream.counts(ctx)
	cpuAfter, noCPU := cpuTime(pid)
	if err := errors.Join(err, noCounts, noCPU); err != nil {
		return 0, 0, err
	}
	if replies == 0 {
		return 0, 0, fmt.Errorf("no reply came in %v; the machine is too busy", length)
	}
	// A gateway also refreshes what it knows of the site, now and then.
	sent, allowed := after.sent-before.sent, e.load.status == http.StatusOK
	if allowed && sent < replies || !allowed && sent > replies/100 || after.recorded != before.recorded {
		return 0, 0, fmt.Errorf("%d replies took %d calls to the upstream, and %d to WordPress", replies, sent, after.recorded-before.recorded)
	}
	return float64(replies) / took.Seconds(), float64((cpuAfter - cpuBefore).Microseconds()) / float64(replies), nil
}

func wrk(ctx context.Context, dir string, e entry, want []byte, length time.Duration) (replies int, took time.Duration, err error) {
	script, err := render(dir, "check.lua", nil)
	wantFile, tokenFile := filepath.Join(dir, "want"), filepath.Join(dir, "tokens")
	if err := errors.Join(err, os.WriteFile(wantFile, want, 0o600), os.WriteFile(tokenFile, []byte(strings.Join(e.tokens, "\n")), 0o600)); err != nil {
		return 0, 0, err
	}
	output, err := exec.CommandContext(ctx, "wrk", "-t1", fmt.Sprint("-c", connections), fmt.Sprint("-d", int(length.Seconds())), //nolint:gosec // our own files
		"--timeout", "10s", "-s", script, e.url+e.load.target, "--", strconv.Itoa(e.load.status), wantFile, tokenFile).CombinedOutput()
	if err != nil {
		return 0, 0, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	_, summary, _ := strings.Cut(string(output), "checked:")
	var right, broken, micros int
	if _, err := fmt.Sscan(summary, &replies, &right, &broken, &micros); err != nil || right != replies || broken > 0 {
		return 0, 0, fmt.Errorf("%d of %d replies were right, and %d calls got none:\n%s", right, replies, broken, output)
	}
	return replies, time.Duration(micros) * time.Microsecond, nil
}

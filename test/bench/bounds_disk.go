package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/test/testkit"
)

func (b *bench) measureStore(ctx context.Context) error {
	var grown float64
	outcome, _, err := b.try(ctx, settings{Site: b.site.URL}, func(t *trial, ctx context.Context) (_ string, err error) {
		grown, err = t.retitle(ctx)
		return fmt.Sprintf("%.1f MiB", grown), err
	})
	b.report.bound("Growth of the state, for ten new titles on a post of 1 MB", outcome, "under 5 MiB", grown < 5, err)
	return ctx.Err()
}

// retitle returns the MiB by which the state's files grow. The post's text is random, so that compression cannot hide a copy.
func (t *trial) retitle(ctx context.Context) (float64, error) {
	var content strings.Builder
	for content.Len() < 1e6 {
		content.WriteString(rand.Text() + " ")
	}
	id, err := t.client.add(ctx, directly(t.site), create(postsTarget+"?_fields=id", fmt.Sprintf(`{"title":"Large","content":%q}`, content.String())))
	if err != nil {
		return 0, err
	}
	before, err := sizeOf(t.gateway.stateDir)
	if err != nil {
		return 0, err
	}
	for i := range 10 {
		if _, _, err := t.client.send(ctx, t.gateway.endpoint(), edit(postTarget(id), fmt.Sprintf(`{"title":"Title %d"}`, i))); err != nil {
			return 0, err
		}
	}
	after, err := sizeOf(t.gateway.stateDir)
	return float64(after-before) / mib, err
}

func sizeOf(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

// onSmallDisk starts a command with a tmpfs of 64 MiB over the state directory, in a mount namespace that ends with it.
func onSmallDisk(stateDir string) []string {
	return []string{"unshare", "--map-root-user", "--mount", "sh", "-ec", `
		mv "$0" "$0.seed"
		mkdir "$0"
		mount -t tmpfs -o size=64m,mode=700 state "$0"
		cp -a "$0.seed/." "$0"
		exec "$@"`, stateDir}
}

func (b *bench) measureFlood(ctx context.Context) error {
	outcome, _, err := b.try(ctx, settings{smallDisk: true}, (*trial).loopOnRefusals)
	b.report.bound("An agent that loops on refused batches, on a disk of 64 MiB", outcome, "the disk never fills", true, err)
	return ctx.Err()
}

// loopOnRefusals also requires that another agent's writes pass, that the log counts every
// denial, that the alert's metric rises, and that the agent can be stopped once the disk is full.
func (t *trial) loopOnRefusals(ctx context.Context) (string, error) {
	item := fmt.Sprintf(`{"path":"/wp/v2/posts","body":{"status":"publish","content":"%s"}}`, strings.Repeat("\x7f", 5000))
	batch := []byte(`{"requests":[` + strings.Repeat(item+",", 24) + item + `]}`)
	dir := fmt.Sprintf("/proc/%d/root%s", t.gateway.Cmd.Process.Pid, t.gateway.stateDir)
	looping, good := t.caller(ungrantedAgent, http1), t.caller(goodAgent, http1)
	counts := tally{}
	for i := range 5000 {
		counts[looping.status(ctx, http.MethodPost, batchTarget, batch)]++
		if i%500 != 499 {
			continue
		}
		if status := good.status(ctx, http.MethodPost, postsTarget, fmt.Appendf(nil, `{"title":"Draft %d"}`, i)); status != http.StatusCreated {
			return counts.String(), fmt.Errorf("another agent's write got status %d", status)
		}
	}
	outcome := fmt.Sprintf("%d MiB stay free; %v", disk.SpaceOf(dir).Free/mib, counts)
	if _, err := counts.expect(http.StatusForbidden); err != nil {
		return outcome, err
	}
	// A batch that was read is denied item by item.
	denials := 25*counts[http.StatusForbidden] + counts[http.StatusTooManyRequests]
	return outcome, errors.Join(expectDenials(ctx, dir, denials), t.expectAlert(ctx), t.stopOnFullDisk(ctx, dir, looping))
}

func expectDenials(ctx context.Context, dir string, want int) error {
	return testkit.Await(ctx, fmt.Sprintf("the log to count %d denials", want), func() (bool, error) {
		denials := 0
		for entry, err := range audit.List(ctx, filepath.Join(dir, "audit"), audit.Filter{Decision: audit.Deny}) {
			if err != nil {
				return false, err
			}
			denials += max(entry.Count, 1)
		}
		return denials == want, nil
	})
}

func (t *trial) expectAlert(ctx context.Context) error {
	page, _, err := t.client.send(ctx, endpoint{url: "http://" + t.gateway.admin}, get("/metrics"))
	if err == nil && !regexp.MustCompile(`(?m)^gateway_audit_counted_total\{.*\} [1-9]`).Match(page) {
		return errors.New("gateway_audit_counted_total has not risen, so no alert would fire")
	}
	return err
}

func (t *trial) stopOnFullDisk(ctx context.Context, dir string, looping caller) error {
	agent := fmt.Sprint("agent-", ungrantedAgent)
	enter := []string{"--target", strconv.Itoa(t.gateway.Cmd.Process.Pid), "--user", "--mount", "--wd", "--preserve-credentials", t.binary}
	for i, command := range [][]string{{"agent", "suspend", agent}, {"token", "revoke", "--agent", agent}} {
		if err := os.WriteFile(fmt.Sprint(dir, "/ballast-", i), make([]byte, 64*mib), 0o600); !errors.Is(err, syscall.ENOSPC) {
			return fmt.Errorf("filling the disk: %w", err)
		}
		args := slices.Concat(enter, command, []string{"--config", t.gateway.config})
		if output, err := exec.CommandContext(ctx, "nsenter", args...).CombinedOutput(); err != nil { //nolint:gosec // the gateway under test
			return fmt.Errorf("%v on a full disk: %w: %s", command, err, output)
		}
	}
	return testkit.Await(ctx, "the revoked token to be refused", func() (bool, error) {
		return looping.status(ctx, http.MethodGet, postsTarget, nil) == http.StatusUnauthorized, nil
	})
}

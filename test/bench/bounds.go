package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// The measures of bounds give a gateway with default limits the worst that a caller can send.

const (
	// A trial is ended, and has missed its bound, past either cap.
	memoryCap = 1024 // MiB
	timeCap   = 2 * time.Minute

	http1, http2 = "http/1.1", "h2"
)

// The agents of a trial, as files/gateway.yaml has them.
const (
	busyAgent = iota
	goodAgent
	ungrantedAgent
)

// trial is one load on a gateway of its own.
type trial struct {
	*bench
	gateway   *contender
	front     *front
	goodCalls int
}

// try runs a load under the caps. It returns what the load says of itself, and the gateway's peak in MiB.
// A load that fails is a missed bound, and the other trials still run.
func (b *bench) try(ctx context.Context, s settings, load func(*trial, context.Context) (string, error)) (outcome string, peak float64, err error) {
	t := &trial{bench: b, front: startFront(b.site.URL)}
	defer b.stopFrom(len(b.processes))
	defer t.front.stop()
	s.Bounds, s.Agents, s.tokens = true, ungrantedAgent+1, ungrantedAgent+1
	if s.Site == "" {
		s.Site = t.front.URL
	}
	if t.gateway, err = b.startGateway(ctx, s); err != nil {
		return "", 0, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeCap, fmt.Errorf("it took more than %v", timeCap))
	defer cancel()
	if err := t.goodCall(ctx); err != nil {
		return "", 0, err
	}
	done := make(chan error)
	go func() {
		var err error
		outcome, err = load(t, ctx)
		done <- err
	}()
	for watching := true; watching; {
		select {
		case err = <-done:
			watching = false
		case <-time.After(20 * time.Millisecond):
		}
		if size, err := megabytes(t.gateway.Cmd.Process.Pid, peakResident); err == nil { // A load may stop the gateway.
			peak = size * 1e6 / mib
		}
		if peak > memoryCap || ctx.Err() != nil {
			_ = t.gateway.Cmd.Process.Kill()
		}
	}
	if peak > memoryCap {
		err = fmt.Errorf("it was stopped at %d MiB", memoryCap)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return outcome, peak, err
}

// memoryTrial is a load, and what the table calls it.
type memoryTrial struct {
	what string
	load func(*trial, context.Context) (string, error)
}

func (b *bench) boundMemory(ctx context.Context, most float64, trials []memoryTrial) error {
	for _, trial := range trials {
		if !b.only.MatchString(trial.what) {
			continue
		}
		log.Println(trial.what)
		outcome, peak, err := b.try(ctx, settings{}, trial.load)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		b.report.bound(trial.what, fmt.Sprintf("%.0f MiB; %s", peak, outcome), fmt.Sprintf("under %v MiB", most), peak < most, err)
	}
	return nil
}

// goodCall is another agent's small read, on a new connection of each protocol in turn.
func (t *trial) goodCall(ctx context.Context) error {
	t.goodCalls++
	c := t.caller(goodAgent, []string{http1, http2}[t.goodCalls%2])
	defer c.CloseIdleConnections()
	if status := c.status(ctx, http.MethodGet, t.loads["read"].target, nil); status != http.StatusOK {
		return fmt.Errorf("a good agent's call got status %d", status)
	}
	return nil
}

// caller is an agent that speaks one protocol.
type caller struct {
	*http.Transport
	url, token string
	// key, unless empty, is the Idempotency-Key of each call.
	key string
}

func (t *trial) tlsConfig(protocol string) *tls.Config {
	return &tls.Config{RootCAs: t.client.transport.(*http.Transport).TLSClientConfig.RootCAs, ServerName: "127.0.0.1", NextProtos: []string{protocol}}
}

func (t *trial) caller(agent int, protocol string) caller {
	var only http.Protocols
	only.SetHTTP1(protocol == http1)
	only.SetHTTP2(protocol == http2)
	transport := &http.Transport{Protocols: &only, TLSClientConfig: t.tlsConfig(protocol), MaxIdleConnsPerHost: connections}
	if protocol == http2 {
		transport.MaxConnsPerHost = 1
	}
	return caller{Transport: transport, url: t.gateway.url, token: t.gateway.tokens[agent]}
}

// open returns once the reply's headers have come. A body is JSON if it starts like that, and otherwise a form.
func (c caller) open(ctx context.Context, method, target string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	if len(body) > 0 && body[0] != '{' && body[0] != '[' {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if c.key != "" {
		request.Header.Set("Idempotency-Key", c.key)
	}
	return c.RoundTrip(request)
}

// status is 0 for a call that got no whole reply, or was told to wait without being told how long.
// A tool error counts as the status that REST would have given.
func (c caller) status(ctx context.Context, method, target string, body []byte) int {
	response, err := c.open(ctx, method, target, body)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	start, err := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	if _, restErr := io.Copy(io.Discard, response.Body); errors.Join(err, restErr) != nil {
		return 0
	}
	status := response.StatusCode
	if isBusy(status) && response.Header.Get("Retry-After") == "" {
		return 0
	}
	if _, rest, found := bytes.Cut(start, []byte(`"data":{"status":`)); found && target == mcpTarget {
		_, _ = fmt.Sscanf(string(rest), "%d", &status)
	}
	return status
}

func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// tally counts replies by status.
type tally map[int]int

// atOnce makes so many calls together.
func atOnce(calls int, call func(i int) (status int)) tally {
	statuses := make([]int, calls)
	var group sync.WaitGroup
	for i := range calls {
		group.Go(func() { statuses[i] = call(i) })
	}
	group.Wait()
	counts := tally{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

func (t tally) String() string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprintf("%d × %d", t[status], status))
	}
	return strings.Join(parts, ", ")
}

// expect requires that some calls got the status, and that all the others were told to wait.
func (t tally) expect(want int) (string, error) {
	for status := range t {
		if t[want] == 0 || status != want && !isBusy(status) {
			return t.String(), fmt.Errorf("want status %d, and otherwise 429 or 503", want)
		}
	}
	return t.String(), nil
}

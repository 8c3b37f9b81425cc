package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const callsPerSecond = 100

// measureLatency takes the upstream's own time from each proxy's, so TLS and the extra hop count as added.
func (b *bench) measureLatency(ctx context.Context) error {
	gateway, bare, err := b.startPair(ctx, own)
	if err != nil {
		return err
	}
	contenders := []*contender{gateway, bare, {url: gateway.upstream.url(), tokens: gateway.tokens}}
	times := make([][]float64, len(contenders))
	for range b.rounds {
		for i, c := range contenders {
			millis, err := b.pace(ctx, entry{c, b.loads["read"]})
			if err != nil {
				return err
			}
			times[i] = append(times[i], millis...)
		}
	}
	row := func(what string, q float64) {
		direct := quantile(times[2], q)
		added := quantile(times[0], q) - direct
		b.report.add("Time added at 100 calls a second, "+what,
			fmt.Sprintf("%.2f ms; the bare proxy adds %.2f ms", added, quantile(times[1], q)-direct))
	}
	row("median", 0.5)
	row("99th percentile", 0.99)
	return nil
}

// pace sends calls by the clock, whether or not the earlier ones have been answered, and returns their milliseconds.
func (b *bench) pace(ctx context.Context, e entry) ([]float64, error) {
	want, err := b.sample(ctx, e)
	if err != nil {
		return nil, err
	}
	millis := make([]float64, int(b.turn.Seconds())*callsPerSecond)
	var calls errgroup.Group
	began := time.Now()
	for i := range millis {
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / callsPerSecond)))
		calls.Go(func() error {
			body, took, err := b.client.send(ctx, e.endpoint(), e.load.call)
			if millis[i] = took.Seconds() * 1000; err == nil && !bytes.Equal(body, want) {
				return fmt.Errorf("the reply changed to %.400s", body)
			}
			return err
		})
	}
	if err := calls.Wait(); err != nil || e.log == nil {
		return millis, err
	}
	return millis, e.log.expect(ctx, 1+len(millis))
}

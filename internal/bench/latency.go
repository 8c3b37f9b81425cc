package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
)

const callsPerSecond = 100

// measureLatency takes the upstream's own time from each proxy's, so TLS and the extra hop count as added.
func (b *bench) measureLatency(ctx context.Context) error {
	gateway, bare, err := b.startPair(ctx)
	if err != nil {
		return err
	}
	contenders := []*contender{gateway, bare, {url: b.upstream.url(), tokens: gateway.tokens}}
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
	row := func(what string, q, target float64) {
		direct := quantile(times[2], q)
		added := quantile(times[0], q) - direct
		b.report.add("Time added at 100 calls a second, "+what,
			fmt.Sprintf("%.2f ms; the bare proxy adds %.2f ms", added, quantile(times[1], q)-direct), fmt.Sprintf("under %v ms", target), added < target)
	}
	row("median", 0.5, 0.3)
	row("99th percentile", 0.99, 2)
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

// sentSpelling is how the gateway names a route, so that WordPress has the same work either way.
const sentSpelling = "/index.php?rest_route="

func (b *bench) measureWordPress(ctx context.Context) error {
	read := get(sentSpelling + b.loads["read"].target[len("/wp-json"):])
	return b.pairs(ctx, "Read from real WordPress", func() call { return read }, 1, 3)
}

func (b *bench) measureCreate(ctx context.Context) error {
	made := 0
	draft := func() call {
		made++
		return create(sentSpelling+"/wp/v2/posts", fmt.Sprintf(`{"title":"Draft %d","content":%q}`, made, postContent))
	}
	return b.pairs(ctx, "Create on real WordPress", draft, 2, 5)
}

// pairs makes a call directly and through the gateway, in alternating order, so that drift falls on both alike.
func (b *bench) pairs(ctx context.Context, what string, next func() call, recordsEach int, target float64) error {
	gateway, err := b.startGateway(ctx, settings{Site: b.site.URL})
	if err != nil {
		return err
	}
	const warmUp = 5
	ways := [2]endpoint{directly(b.site), gateway.endpoint()}
	var direct, percent []float64
	for end := time.Now().Add(time.Duration(b.rounds) * b.turn); len(direct) < 3*warmUp || time.Now().Before(end); {
		var took [2]time.Duration
		for place := range ways {
			way := (len(direct) + place) % len(ways)
			body, length, err := b.client.send(ctx, ways[way], next())
			if err != nil {
				return err
			}
			if took[way] = length; !bytes.Contains(body, []byte("The harbour reopens")) {
				return errors.New("the reply lacks the post's content")
			}
		}
		direct = append(direct, took[0].Seconds()*1000)
		percent = append(percent, 100*(took[1].Seconds()/took[0].Seconds()-1))
	}
	if err := gateway.log.expect(ctx, recordsEach*len(direct)); err != nil {
		return err
	}
	percent = percent[warmUp:]
	margin := 0.98 / math.Sqrt(float64(len(percent))) // of ranks, for a median's 95% interval
	b.report.add(what, fmt.Sprintf("%+.1f%% (%+.1f to %+.1f) on %.1f ms, in %d pairs",
		median(percent), quantile(percent, 0.5-margin), quantile(percent, 0.5+margin), median(direct), len(percent)),
		fmt.Sprintf("within %v%%", target), median(percent) <= target)
	return nil
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// sentSpelling is how the gateway names a route, so that WordPress has the same work either way.
const sentSpelling = "/wp-json/?rest_route="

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

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// asSent names a call's route as the gateway does, so that WordPress has the same work either way.
func asSent(c call) call {
	c.target = strings.Replace(c.target, "/wp-json", "/wp-json/?rest_route=", 1)
	return c
}

func (b *bench) measureWordPress(ctx context.Context) error {
	read := b.loads["read"].call
	return b.forUsers(func(u user) error { return b.pairs(ctx, "A read", u, func() call { return read }, 1) })
}

func (b *bench) measureCreate(ctx context.Context) error {
	made := 0
	draft := func() call {
		made++
		return create(postsTarget, fmt.Sprintf(`{"title":"Draft %d","content":%q}`, made, postContent))
	}
	return b.forUsers(func(u user) error { return b.pairs(ctx, "A create", u, draft, 2) })
}

// pairs makes a call directly and through the gateway, in alternating order, so that drift falls on both alike.
func (b *bench) pairs(ctx context.Context, what string, u user, next func() call, recordsEach int) error {
	defer b.stopFrom(len(b.processes))
	gateway, err := b.startGateway(ctx, settings{Site: b.site.URL, user: u})
	if err != nil {
		return err
	}
	const warmUp = 5
	ways := [2]endpoint{directlyAs(b.site, u), gateway.endpoint()}
	var direct, percent []float64
	for end := time.Now().Add(time.Duration(b.rounds) * b.turn); len(direct) < 3*warmUp || time.Now().Before(end); {
		var took [2]time.Duration
		for place := range ways {
			way := (len(direct) + place) % len(ways)
			call := next()
			if way == 0 {
				call = asSent(call)
			}
			body, length, err := b.client.send(ctx, ways[way], call)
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
	b.report.add(fmt.Sprint(what, " on real WordPress, with ", u), fmt.Sprintf("%+.1f%% (%+.1f to %+.1f) on %.1f ms, in %d pairs",
		median(percent), quantile(percent, 0.5-margin), quantile(percent, 0.5+margin), median(direct), len(percent)))
	return nil
}

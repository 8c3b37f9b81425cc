package main

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
)

func (b *bench) startPair(ctx context.Context, u user) (gateway, bare *contender, err error) {
	if gateway, err = b.startGateway(ctx, settings{user: u}); err != nil {
		return nil, nil, err
	}
	bare, err = b.startBare(ctx, gateway)
	return gateway, bare, err
}

// againstBare races the gateway, under one load, with the bare proxy and any rivals under another.
func (b *bench) againstBare(ctx context.Context, what string, u user, ours, theirs string, withRivals bool) error {
	defer b.stopFrom(len(b.processes))
	gateway, bare, err := b.startPair(ctx, u)
	if err != nil {
		return err
	}
	var rivals []*contender
	if withRivals {
		if rivals, err = b.startRivals(ctx, gateway.tokens); err != nil {
			return err
		}
	}
	entries := []entry{{gateway, b.loads[ours]}, {bare, b.loads[theirs]}}
	for _, rival := range rivals {
		entries = append(entries, entry{rival, b.loads[theirs]})
	}
	results, err := b.race(ctx, b.rounds, entries...)
	if err != nil {
		return err
	}
	b.report.add(what, results[0].String())
	for i, other := range entries[1:] {
		b.report.add("… against "+other.name+"'s "+theirs, results[0].against(results[1+i]))
	}
	return nil
}

// forUsers measures with both users, or the one that -user names.
func (b *bench) forUsers(measure func(user) error) error {
	for _, u := range b.users {
		if err := measure(u); err != nil {
			return fmt.Errorf("with %v: %w", u, err)
		}
	}
	return nil
}

func (b *bench) measureRead(ctx context.Context) error {
	return b.forUsers(func(u user) error {
		return b.againstBare(ctx, fmt.Sprint("A read of a public post, with ", u), u, "read", "read", b.rivals && u == own)
	})
}

func (b *bench) measureRefusal(ctx context.Context) error {
	return b.againstBare(ctx, "A refusal of an agent that loops", borrowed, "refusal", "read", false)
}

func (b *bench) measureList(ctx context.Context) error {
	return b.forUsers(func(u user) error {
		return b.againstBare(ctx, fmt.Sprint("A list of 100 posts, with ", u), u, "list", "list", false)
	})
}

// largeCase is a gateway and a site with more of everything than the small case, which has one agent and no plugin.
type largeCase struct {
	what string
	settings
	abilities, routes int
}

var largeCases = []largeCase{
	{
		what:     "A read with 1,000 agents of 20 policies each, 10,000 tokens, 1,000 abilities and 1,000 rules",
		settings: settings{user: own, Agents: 1000, Policies: 20, tokens: 10_000, Rules: 1000, name: "many-agents"}, abilities: 1000,
	},
	{
		what:     "A read on a site with 1,000 more routes and 420 abilities",
		settings: settings{user: own, name: "many-routes"}, abilities: 420, routes: 1000,
	},
}

func (b *bench) measureScale(ctx context.Context) error {
	small, err := b.startGateway(ctx, settings{user: own})
	if err != nil {
		return err
	}
	entries := []entry{{small, b.loads["read"]}}
	// The small case has the site described before it gains the plugin.
	if _, err := b.sample(ctx, entries[0]); err != nil {
		return err
	}
	for _, c := range largeCases {
		large, err := b.startLarge(ctx, c)
		if err != nil {
			return err
		}
		if err := b.useEachToken(ctx, large); err != nil {
			return err
		}
		entries = append(entries, entry{large, b.loads["read"]})
	}
	results, err := b.race(ctx, b.rounds, entries...)
	if err != nil {
		return err
	}
	for i, c := range largeCases {
		b.report.add(c.what, results[1+i].String())
		b.report.add("… against one agent on a plain site", results[1+i].against(results[0]))
	}
	return nil
}

// useEachToken keeps the one check of each token's signature out of the rounds.
func (b *bench) useEachToken(ctx context.Context, g *contender) error {
	var calls errgroup.Group
	calls.SetLimit(connections)
	for _, token := range g.tokens {
		calls.Go(func() error {
			_, _, err := b.client.send(ctx, endpoint{g.url, "Bearer " + token}, b.loads["read"].call)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	return g.log.expect(ctx, len(g.tokens))
}

// startLarge has an upstream of its own, which records the site while it has the plugin.
func (b *bench) startLarge(ctx context.Context, c largeCase) (g *contender, err error) {
	plugin, err := files.ReadFile("files/large.php")
	if err != nil {
		return nil, err
	}
	remove, err := b.site.AddPlugin("large", fmt.Sprintf("%s\nbench_register(%d, %d);", plugin, c.abilities, c.routes))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	upstream, err := b.startUpstream(ctx, c.user)
	if err != nil {
		return nil, err
	}
	c.Site = upstream.url()
	if g, err = b.startGateway(ctx, c.settings); err != nil {
		return nil, err
	}
	g.upstream = upstream
	// These fail unless the gateway has learnt of the last ability and the last route.
	_, _, err = b.client.send(ctx, g.endpoint(), get(fmt.Sprint("/wp-json/wp-abilities/v1/abilities/bench/n", c.abilities)))
	if err == nil && c.routes > 0 {
		_, _, err = b.client.send(ctx, g.endpoint(), get(fmt.Sprintf("/wp-json/bench%d/v1/thing-%d/7", c.routes%20, c.routes)))
	}
	return g, err
}

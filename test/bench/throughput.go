package main

import (
	"context"
	"errors"
	"fmt"
)

func (b *bench) startPair(ctx context.Context) (gateway, bare *contender, err error) {
	if gateway, err = b.startGateway(ctx, settings{Site: b.upstream.url()}); err != nil {
		return nil, nil, err
	}
	bare, err = b.startBare(ctx, gateway.tokens)
	return gateway, bare, err
}

// againstBare races the gateway, under one load, with the bare proxy and any rivals under another.
func (b *bench) againstBare(ctx context.Context, what, ours, theirs string, target float64, withRivals bool) error {
	gateway, bare, err := b.startPair(ctx)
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
	b.report.note(what, results[0].String())
	for i, other := range entries[1:] {
		ratio := results[0].over(results[1+i])
		against, figure := "… against "+other.name+"'s "+theirs, fmt.Sprintf("%.2f× its %v", ratio, results[1+i])
		switch other.name {
		case bare.name:
			b.report.add(against, figure, fmt.Sprint(target, "×"), ratio >= target)
		case "nginx":
			b.report.note(against, figure)
		default:
			b.report.add(against, figure, "ahead", ratio > 1)
		}
	}
	return nil
}

func (b *bench) measureRead(ctx context.Context) error {
	return b.againstBare(ctx, "Allowed read of one post", "read", "read", 0.75, b.rivals)
}

func (b *bench) measureRefusal(ctx context.Context) error {
	return b.againstBare(ctx, "Refusal of an agent that loops", "refusal", "read", 1.5, false)
}

func (b *bench) measureList(ctx context.Context) error {
	return b.againstBare(ctx, "List of 100 posts, filtered", "list", "list", 0.6, false)
}

const manyAgents, manyTokens, manyAbilities, manyRules = 1000, 10_000, 1000, 1000

func (b *bench) measureScale(ctx context.Context) error {
	small, err := b.startGateway(ctx, settings{Site: b.upstream.url()})
	if err != nil {
		return err
	}
	read := b.loads["read"]
	// The small case has the site described before it gains the abilities.
	if _, err := b.sample(ctx, entry{small, read}); err != nil {
		return err
	}
	large, err := b.startLarge(ctx)
	if err != nil {
		return err
	}
	results, err := b.race(ctx, b.rounds, entry{large, read}, entry{small, read})
	if err != nil {
		return err
	}
	ratio := results[0].over(results[1])
	b.report.note("Read with 1,000 agents, 10,000 tokens, 1,000 abilities and 1,000 rules", results[0].String())
	b.report.add("… against one agent with one token", fmt.Sprintf("%.2f× its %v", ratio, results[1]), "0.9×", ratio >= 0.9)
	return nil
}

// startLarge has an upstream of its own, which records the site while it has the abilities.
func (b *bench) startLarge(ctx context.Context) (g *contender, err error) {
	plugin, err := files.ReadFile("files/abilities.php")
	if err != nil {
		return nil, err
	}
	remove, err := b.site.AddPlugin("abilities", string(plugin))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	upstream, err := b.startUpstream(ctx)
	if err != nil {
		return nil, err
	}
	g, err = b.startGateway(ctx, settings{Site: upstream.url(), Agents: manyAgents, tokens: manyTokens, Rules: manyRules, name: "large"})
	if err != nil {
		return nil, err
	}
	g.upstream = upstream
	_, _, err = b.client.send(ctx, g.endpoint(), get(fmt.Sprint("/wp-json/wp-abilities/v1/abilities/bench/n", manyAbilities)))
	return g, err
}

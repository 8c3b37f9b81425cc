package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/collector"
	"wp-agent-gateway/proxy"
)

// takeProfile gives one turn of load to a gateway within this program, as the built one has no profiler.
func (b *bench) takeProfile(ctx context.Context) error {
	g, err := b.startGateway(ctx, settings{Site: b.upstream.url(), command: []string{os.Args[0], "profiled", b.profile}})
	if err != nil {
		return err
	}
	if _, err := b.race(ctx, 1, entry{g, b.loads[b.measures[0]]}); err != nil {
		return err
	}
	if g.stop(); !g.cmd.ProcessState.Success() {
		return errors.New("the profiled gateway failed")
	}
	fmt.Println("go tool pprof -top", os.Args[0], b.profile)
	return nil
}

func serveProfiled(ctx context.Context, args []string) error {
	collector.Tune()
	profile, configPath := args[0], args[1]
	cpu, err := os.Create(profile)
	if err != nil {
		return err
	}
	allocs, err := os.Create(profile + ".allocs")
	if err != nil {
		return err
	}
	cfg, err := config.Load(configPath)
	if err != nil {
		return err
	}
	gateway, err := proxy.New(ctx, cfg, proxy.Options{})
	if err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(cpu); err != nil {
		return err
	}
	err = gateway.Serve(ctx, nil)
	pprof.StopCPUProfile()
	return errors.Join(err, pprof.Lookup("allocs").WriteTo(allocs, 0), cpu.Close(), allocs.Close(), gateway.Close())
}

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
)

// profileVariable tells a role's process where its profiles go, but for their endings. traceVariable adds a trace.
const profileVariable, traceVariable = "BENCH_PROFILE", "BENCH_TRACE"

// profiling returns the environment that has a contender profile itself, if -profile is given.
func (b *bench) profiling(name string) []string {
	if b.profiles == "" {
		return nil
	}
	env := []string{profileVariable + "=" + filepath.Join(b.profiles, name)}
	// A trace shows where a lone call waits, and would distort a profile under load.
	if measure := b.measures[0]; measure == "latency" || measure == "create" {
		env = append(env, traceVariable+"=1")
	}
	return env
}

// profiled writes NAME.cpu, NAME.allocs and NAME.trace, where the environment asks for them.
func profiled(serve role) role {
	return func(ctx context.Context, args []string) (err error) {
		name := os.Getenv(profileVariable)
		if name == "" {
			return serve(ctx, args)
		}
		outputs := map[string]*os.File{}
		for _, kind := range []string{"cpu", "allocs", "trace"} {
			if kind == "trace" && os.Getenv(traceVariable) == "" {
				continue
			}
			if outputs[kind], err = os.Create(name + "." + kind); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, outputs[kind].Close()) }()
		}
		if outputs["trace"] != nil {
			if err := trace.Start(outputs["trace"]); err != nil {
				return err
			}
			defer trace.Stop()
		}
		if err := pprof.StartCPUProfile(outputs["cpu"]); err != nil {
			return err
		}
		err = serve(ctx, args)
		pprof.StopCPUProfile()
		runtime.GC() // The profile of allocations reaches only as far as the last collection.
		return errors.Join(err, pprof.Lookup("allocs").WriteTo(outputs["allocs"], 0))
	}
}

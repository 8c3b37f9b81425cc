package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"runtime/trace"
)

// profileVariable and traceVariable tell a role's process the directory for its profiles, and for its trace.
const profileVariable, traceVariable = "BENCH_PROFILE", "BENCH_TRACE"

// profile has the measures that follow use a gateway with a profiler, and give the bare proxy one too.
// A trace shows where a lone call waits, and would distort a profile under load.
func (b *bench) profile() error {
	err := errors.Join(os.MkdirAll(b.profiles, 0o750), os.Setenv(profileVariable, b.profiles))
	if name := b.measures[0]; name == "latency" || name == "create" {
		err = errors.Join(err, os.Setenv(traceVariable, b.profiles))
	}
	b.rivals = false
	fmt.Println("These figures bear the profiler's cost. Afterwards: go tool pprof -top", filepath.Join(b.profiles, "gateway.cpu"))
	return err
}

// profiled writes ROLE.cpu, ROLE.allocs and ROLE.trace, where the environment asks for them.
func profiled(serve role) role {
	return func(ctx context.Context, args []string) (err error) {
		dir := os.Getenv(profileVariable)
		if dir == "" {
			return serve(ctx, args)
		}
		outputs := map[string]*os.File{}
		for _, kind := range []string{"cpu", "allocs", "trace"} {
			if kind == "trace" && os.Getenv(traceVariable) == "" {
				continue
			}
			if outputs[kind], err = os.Create(filepath.Join(dir, os.Args[1]+"."+kind)); err != nil { //nolint:gosec // the user names the directory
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
		return errors.Join(err, pprof.Lookup("allocs").WriteTo(outputs["allocs"], 0))
	}
}

// Package collector trades memory for speed while calls come, and gives the memory back once they stop.
//
// The gateway's live heap is so small that Go's default would collect it every hundred calls or so.
// An operator's GOGC turns all this off, and a GOMEMLIMIT is never raised.
package collector

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A process is busy once it allocates busyBytes in a second, and idle after idleSeconds of less.
	busyBytes   = 1 << 20
	idleSeconds = 2

	idlePercent = 100
	busyPercent = 800
	// busyMemory is what a busy runtime may use, unless its live data need more.
	busyMemory = 56 << 20
	runtimeOwn = 16 << 20
)

// Tune adjusts the collector for the rest of the process's life.
func Tune() {
	if os.Getenv("GOGC") != "" {
		return
	}
	p := pacer{ceiling: debug.SetMemoryLimit(-1)}
	go func() {
		for range time.Tick(time.Second) {
			p.adjust(read("/gc/heap/allocs:bytes"), read("/gc/heap/live:bytes")+read("/memory/classes/heap/stacks:bytes"))
		}
	}()
}

type pacer struct {
	ceiling      int64 // the operator's GOMEMLIMIT, or no limit
	allocated    int64
	quietSeconds int
}

func (p *pacer) adjust(allocated, live int64) {
	if allocated-p.allocated >= busyBytes {
		p.quietSeconds = 0
		debug.SetMemoryLimit(min(max(busyMemory, 3*live+runtimeOwn), p.ceiling))
		debug.SetGCPercent(busyPercent)
	} else if p.quietSeconds++; p.quietSeconds == idleSeconds {
		debug.SetGCPercent(idlePercent)
		debug.SetMemoryLimit(p.ceiling)
		debug.FreeOSMemory()
	}
	p.allocated = allocated
}

func read(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // No process allocates 2^63 bytes.
}

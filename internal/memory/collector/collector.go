// Package collector trades memory for speed while calls come, and gives the memory back once they stop.
//
// The gateway's live heap is so small that Go's default would collect it every hundred calls or so.
// An operator's GOGC turns all this off, and a GOMEMLIMIT is never raised.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

const (
	// A process is busy once it allocates busyBytes in a tick, and idle after idleTicks of less.
	tick      = 250 * time.Millisecond
	busyBytes = 256 << 10
	idleTicks = 8

	idlePercent = 100
	busyPercent = 800
	// busyMemory is what a busy runtime may use, unless its live data need more.
	busyMemory = 56 << 20
	runtimeOwn = 16 << 20
	// mostGarbage keeps the resident memory near the live data, which the gateway bounds.
	mostGarbage = 48 << 20
)

// Tune adjusts the collector for the rest of the process's life.
func Tune() {
	if os.Getenv("GOGC") != "" {
		return
	}
	p := pacer{ceiling: debug.SetMemoryLimit(-1)}
	go func() {
		for range time.Tick(tick) {
			p.adjust(read("/gc/heap/allocs:bytes"), read("/gc/heap/live:bytes")+read("/memory/classes/heap/stacks:bytes"), read("/gc/scan/total:bytes"))
		}
	}()
}

type pacer struct {
	ceiling    int64 // the operator's GOMEMLIMIT, or no limit
	allocated  int64
	quietTicks int
	// traced holds the last second's counts. Each includes the garbage of its moment, so the least is the truest.
	traced [time.Second / tick]int64
}

// adjust takes the bytes that have ever been allocated, those that are live, and those that hold pointers.
func (p *pacer) adjust(allocated, live, traced int64) {
	copy(p.traced[1:], p.traced[:])
	p.traced[0] = traced
	// A collection takes time only for what holds pointers, so the text of many large replies earns no more room for garbage.
	garbage := min(2*live, max(min(2*slices.Min(p.traced[:]), mostGarbage), live/8))
	// The limit stands while idle too, since a burst can fill the heap before the next tick.
	debug.SetMemoryLimit(min(max(busyMemory, live+garbage+runtimeOwn), p.ceiling))
	if allocated-p.allocated >= busyBytes {
		p.quietTicks = 0
		debug.SetGCPercent(busyPercent)
	} else {
		p.quietTicks++
	}
	if p.quietTicks == idleTicks {
		debug.SetGCPercent(idlePercent)
		runtime.GC() // A sync.Pool lets go of its buffers only at the second collection.
		debug.FreeOSMemory()
	}
	p.allocated = allocated
}

func read(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // No process allocates 2^63 bytes.
}

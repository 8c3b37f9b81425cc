package collector

import (
	"runtime/debug"
	"testing"
	"time"
)

func TestTheCollectorFollowsTheLoadWithinTheOperatorsLimit(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(idlePercent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	const mib = 1 << 20
	p := pacer{ceiling: 800 * mib}
	for _, second := range []struct {
		what                                    string
		allocates, live, traced, percent, limit int64
	}{
		{"small replies", 50 * mib, 4 * mib, 4 * mib, busyPercent, 56 * mib},
		{"a large installation", 50 * mib, 20 * mib, 20 * mib, busyPercent, 76 * mib},
		{"large replies", 50 * mib, 300 * mib, 300 * mib, busyPercent, 364 * mib},
		{"many lists, which are text", 50 * mib, 24 * mib, 6 * mib, busyPercent, 56 * mib},
		{"more than the operator allows", 50 * mib, 750 * mib, 750 * mib, busyPercent, 800 * mib},
		{"small replies again", 50 * mib, 4 * mib, 4 * mib, busyPercent, 56 * mib},
		{"a pause", 0, 4 * mib, 4 * mib, busyPercent, 56 * mib},
		{"idle", 0, 4 * mib, 4 * mib, idlePercent, 56 * mib},
	} {
		for range time.Second / tick {
			p.adjust(p.allocated+second.allocates, second.live, second.traced)
		}
		if percent, limit := read("/gc/gogc:percent"), read("/gc/gomemlimit:bytes"); percent != second.percent || limit != second.limit {
			t.Errorf("%s: GOGC is %d and GOMEMLIMIT %d MiB", second.what, percent, limit/mib)
		}
	}
}

func TestGarbageEarnsNoRoomForMoreGarbage(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(idlePercent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	const mib = 1 << 20
	p := pacer{ceiling: 800 * mib}
	for _, traced := range []int64{7, 19, 32, 8, 22, 30, 7, 18} {
		p.adjust(p.allocated+50*mib, 20*mib, traced*mib)
		if limit := read("/gc/gomemlimit:bytes"); limit != busyMemory {
			t.Errorf("with %d MiB to trace, GOMEMLIMIT is %d MiB", traced, limit/mib)
		}
	}
}

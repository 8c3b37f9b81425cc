package collector

import (
	"runtime/debug"
	"testing"
)

func TestTheCollectorFollowsTheLoadWithinTheOperatorsLimit(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(idlePercent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	const mib = 1 << 20
	p := pacer{ceiling: 800 * mib}
	for _, second := range []struct {
		what                            string
		allocates, live, percent, limit int64
	}{
		{"small replies", 50 * mib, 4 * mib, busyPercent, 56 * mib},
		{"large replies", 50 * mib, 100 * mib, busyPercent, 316 * mib},
		{"more than the operator allows", 50 * mib, 500 * mib, busyPercent, 800 * mib},
		{"small replies again", 50 * mib, 4 * mib, busyPercent, 56 * mib},
		{"a pause", 0, 4 * mib, busyPercent, 56 * mib},
		{"idle", 0, 4 * mib, idlePercent, 800 * mib},
	} {
		p.adjust(p.allocated+second.allocates, second.live)
		if percent, limit := read("/gc/gogc:percent"), read("/gc/gomemlimit:bytes"); percent != second.percent || limit != second.limit {
			t.Errorf("%s: GOGC is %d and GOMEMLIMIT %d MiB", second.what, percent, limit/mib)
		}
	}
}

package account

import (
	"testing"
	"time"
)

func TestProbesKeepTheirDistanceAndRecover(t *testing.T) {
	var p probe
	start := time.Now()
	due := func(minute int, want bool) {
		t.Helper()
		if p.begin(start.Add(time.Duration(minute)*time.Minute), time.Minute) != want {
			t.Fatalf("at minute %d, want due to be %t", minute, want)
		}
	}
	due(0, false)
	due(1, true)
	due(2, false) // the first still runs
	p.end(false, true)
	due(10, false)
	due(11, true)
	p.end(true, false)
	if down, rejected := p.result(); !down || !rejected {
		t.Error("an outage cleared a rejection")
	}
	due(12, true)
	news := p.end(false, false)
	if down, rejected := p.result(); down || rejected || !news {
		t.Error("the probe did not recover")
	}
	due(13, true)
	if p.end(false, false) {
		t.Error("the same result is news")
	}
}

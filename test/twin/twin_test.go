package twin

import (
	"flag"
	"hash/fnv"
	"regexp"
	"slices"
	"testing"

	"wp-agent-gateway/test/wptest"
)

var (
	scale = flag.Float64("twin.scale", 0.4, "multiplies the ceilings that each call of the table meets, and the number of random calls")
	only  = flag.String("twin.only", "", "compares only the calls that match this `expression`, each under every ceiling")
)

const (
	laneCount = 4 // the site's PHP workers
	// Of what the twin allows, the percentage that may be refused, and that may be refused or answered in part.
	refusedAtMost, stricterAtMost = 2.0, 4.0
)

// A trial is one call by one subject.
type trial struct {
	who  subject
	call call
}

func (x trial) String() string { return x.who.String() + ": " + x.call.String() }

func TestTheGatewayIsNeverLooserThanTheTwinAndSeldomStricter(t *testing.T) {
	for _, form := range []struct {
		version          wptest.Version
		ceilings, random float64
	}{{wptest.Latest, 1, 200}, {wptest.V68, 0.2, 25}, {wptest.V61, 0.2, 25}} {
		t.Run(string(form.version), func(t *testing.T) {
			s := seed(t, form.version)
			calls := s.complete(s.index(t))
			all := slices.Concat(subjects, s.ownUsers())
			trials := slices.Concat(spread(calls, all, form.ceilings**scale), s.random(int(form.random**scale)))
			sum := s.measure(t, s.openLanes(t), narrow(trials, calls, all), unexplainedFails)
			// The shorter forms are too small a sample for a share.
			if form.version != wptest.Latest || *only != "" {
				return
			}
			if sum.percent(sum.refused) > refusedAtMost || sum.percent(total(sum.stricter)) > stricterAtMost {
				t.Errorf("of what the twin allows, the gateway may refuse %v%%, and be stricter in any way in %v%%", refusedAtMost, stricterAtMost)
			}
		})
	}
}

// narrow replaces the trials if -twin.only is given.
func narrow(trials []trial, calls []call, subjects []subject) []trial {
	if *only == "" {
		return trials
	}
	wanted := regexp.MustCompile(*only)
	return slices.DeleteFunc(spread(calls, subjects, float64(len(subjects))), func(x trial) bool { return !wanted.MatchString(x.String()) })
}

// spread gives each call that many subjects on average. Which ones depends on the call alone,
// and a larger number only adds to them.
func spread(calls []call, subjects []subject, each float64) []trial {
	var trials []trial
	for _, c := range calls {
		hash := fnv.New32a()
		hash.Write([]byte(c.String()))
		first, share := int(hash.Sum32()>>8), float64(hash.Sum32()%256)/256
		for i := range min(int(each+share), len(subjects)) {
			const stride = 101 // a prime above the number of subjects, so that none comes twice
			trials = append(trials, trial{subjects[(first+i*stride)%len(subjects)], c})
		}
	}
	return trials
}

// Whether a call that is stricter for no known reason, or on which the twin dies, fails the test. A looser one always does.
const unexplainedFails, unexplainedCounts = true, false

// measure compares the trials, and logs the figures.
func (s *seeded) measure(t *testing.T, lanes []*lane, trials []trial, needsReason bool) *figures {
	t.Helper()
	sum := newFigures()
	s.run(t, lanes, trials, func(t *testing.T, l *lane, x trial) {
		k := l.compare(t, x.who, x.call)
		switch fault := sum.count(k); {
		case fault == "":
		case needsReason || k.broke() || k.looser() != "" && !k.twinDied():
			t.Errorf("%v\n%s", x, fault)
		default:
			t.Logf("%v\n%s", x, fault)
		}
	})
	t.Logf("WordPress %s\n%v", s.Version, sum)
	return sum
}

// run shares the trials out among the lanes.
func (s *seeded) run(t *testing.T, lanes []*lane, trials []trial, try func(*testing.T, *lane, trial)) {
	t.Helper()
	if len(trials) == 0 && *only == "" {
		t.Fatal("there is no call to compare")
	}
	before := s.Fingerprint(t)
	queue := make(chan trial, len(trials))
	// An own user stays in one lane, because each gateway would have it described anew.
	reserved := make([][]trial, len(lanes))
	for _, x := range trials {
		if x.who.isRole && !x.who.borrows() {
			i := slices.Index(s.agentRoles(), x.who.user) % len(lanes)
			reserved[i] = append(reserved[i], x)
		} else {
			queue <- x
		}
	}
	close(queue)
	inEachLane(t, lanes, func(t *testing.T, i int) {
		for _, x := range reserved[i] {
			try(t, lanes[i], x)
		}
		for x := range queue {
			try(t, lanes[i], x)
		}
	})
	if s.Fingerprint(t) != before {
		t.Error("a call was not undone, so later ones met another database")
	}
}

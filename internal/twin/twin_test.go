package twin

import (
	"cmp"
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wptest"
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
			trials := slices.Concat(spread(calls, subjects, form.ceilings**scale), s.random(int(form.random**scale)))
			sum := s.measure(t, s.openLanes(t), narrow(trials, calls, subjects), unexplainedFails)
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

// Whether a call that is stricter for no known reason fails the test. A looser one always does.
const unexplainedFails, unexplainedCounts = true, false

// measure compares the trials, and logs the figures.
func (s *seeded) measure(t *testing.T, lanes []*lane, trials []trial, needsReason bool) *figures {
	t.Helper()
	if len(trials) == 0 && *only == "" {
		t.Fatal("there is no call to compare")
	}
	before := s.Fingerprint(t)
	queue := make(chan trial, len(trials))
	for _, x := range trials {
		queue <- x
	}
	close(queue)
	sum := &figures{looser: map[string]int{}, apart: map[string]int{}, stricter: map[string]int{}}
	var group sync.WaitGroup
	for i, l := range lanes {
		group.Go(func() {
			t.Run(fmt.Sprint("lane", i), func(t *testing.T) {
				for x := range queue {
					k := l.compare(t, x.who, x.call)
					if fault := sum.count(k); fault != "" && (needsReason || k.looser() != "" || k.broke()) {
						t.Errorf("%v\n%s", x, fault)
					}
				}
			})
		})
	}
	group.Wait()
	if s.Fingerprint(t) != before {
		t.Error("a call was not undone, so later ones met another database")
	}
	t.Logf("WordPress %s\n%v", s.Version, sum)
	return sum
}

// figures sums comparisons up.
type figures struct {
	mu               sync.Mutex
	compared, broken int
	looser           map[string]int // by the call's kind
	// allowed counts what the twin allows, less what is counted apart. It is the denominator.
	allowed, allowedWrites, authorless int
	apart, stricter                    map[string]int // by reason
	refused, stricterWrites            int
}

// count files a comparison, and says what is wrong with it, if anything.
func (f *figures) count(k *comparison) (fault string) {
	looser, allowed, apart := k.looser(), k.twin.succeeded(), k.apart()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.compared++
	switch {
	case looser != "":
		f.looser[cmp.Or(k.call.kind, "Core")]++
		return "LOOSER: " + looser
	case k.broke():
		f.broken++
		return fmt.Sprintf("NOT COMPARED: the gateway failed with %v", k.ours.Reply)
	case !allowed:
		return ""
	case apart != "":
		f.apart[apart]++
		return ""
	}
	f.allowed++
	if k.isAbout(authorless) {
		f.authorless++
	}
	if !k.call.reads() {
		f.allowedWrites++
	}
	if len(k.lacking) == 0 {
		return ""
	}
	if !k.call.reads() {
		f.stricterWrites++
	}
	fault = "STRICTER for no known reason: it lacks " + brief(k.lacking)
	if !k.ours.succeeded() {
		f.refused++
		fault = fmt.Sprintf("STRICTER for no known reason: status %d, %s", k.ours.Status, k.refusal.Text("message"))
	}
	for _, r := range reasons {
		if r.explains(k) {
			f.stricter[r.name]++
			return ""
		}
	}
	f.stricter["unexplained, "+cmp.Or(string(k.refusal.Reason()), "in part or by the site")]++
	return fault
}

// broke reports whether the gateway had no answer from a site that had one for the twin. Such a call shows nothing.
func (k *comparison) broke() bool {
	return k.ours.Reason() != "" && k.ours.Status >= http.StatusInternalServerError && k.twin.Status < http.StatusInternalServerError
}

// apart names the refusals that the promise leaves out of its figure.
func (k *comparison) apart() string {
	switch {
	case k.refusal.Reason() == enforce.NeverAllowed:
		return "never-list"
	case k.refusal.Reason() == enforce.ApprovalRequired:
		return "held"
	case k.ours.Text("data.required_capability") == "unfiltered_html" && k.refusedFor(`Storing |Uploading `):
		return "markup"
	}
	return ""
}

func total(counts map[string]int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

func (f *figures) percent(n int) float64 { return 100 * float64(n) / float64(max(f.allowed, 1)) }

func (f *figures) String() string {
	var text strings.Builder
	line := func(n int, format string, args ...any) {
		fmt.Fprintf(&text, "%6d  %s\n", n, fmt.Sprintf(format, args...))
	}
	line(f.compared, "calls compared")
	line(total(f.looser), "looser than the twin")
	text.WriteString(byName(f.looser))
	if f.broken > 0 {
		line(f.broken, "on which the gateway failed")
	}
	line(total(f.apart), "allowed by the twin and counted apart")
	text.WriteString(byName(f.apart))
	line(f.allowed, "others allowed by the twin, of which %d are writes and %d concern a type that hides its author", f.allowedWrites, f.authorless)
	line(f.refused, "of them refused: %.2f%%", f.percent(f.refused))
	line(total(f.stricter), "refused, or shown or done in part: %.2f%%, of which %d are writes", f.percent(total(f.stricter)), f.stricterWrites)
	text.WriteString(byName(f.stricter))
	return text.String()
}

func byName(counts map[string]int) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "%6d    %s\n", counts[name], name)
	}
	return text.String()
}

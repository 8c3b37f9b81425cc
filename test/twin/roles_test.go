package twin

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/enforce"
)

//go:embed testdata/belongings.php
var belongingsPHP string

// addBelongings gives users objects of their own, so that their writes can succeed.
func (s *seeded) addBelongings(t *testing.T, users ...string) {
	t.Helper()
	s.script(t, belongingsPHP, map[string]any{"users": users, "ids": s.values}, &s.values)
}

// withBelongings points a call to the administrator's objects at the user's own, where it has such.
func (s *seeded) withBelongings(user string, c call) call {
	swap := func(name string) string {
		if theirs := user + "_" + strings.Trim(name, "{}"); s.values[theirs] != "" {
			return "{" + theirs + "}"
		}
		return name
	}
	c.target, c.body = placeholder.ReplaceAllStringFunc(c.target, swap), placeholder.ReplaceAllStringFunc(c.body, swap)
	return c
}

// measureRoles compares subjects that are roles with users who really have them. It fails on any call beyond
// the role, and if own users are refused too many that the role may make.
func (s *seeded) measureRoles(t *testing.T, lanes []*lane, trials []trial) {
	t.Helper()
	sum := &roleFigures{rows: map[string]*roleRow{}, refusals: map[string]int{}}
	s.run(t, lanes, trials, func(t *testing.T, l *lane, x trial) {
		x.call = s.withBelongings(x.who.user, x.call)
		ours := l.askGateway(t, x.who, x.call)
		if x.who.borrows() && ours.isBareRefusal() {
			// No answer of the twin's could make this looser, and borrowers have no other figure.
			sum.add(x.who, roleRow{calls: 1}, "")
			return
		}
		k := l.compareWith(t, x.who, x.call, ours)
		row, refusal := roleRow{calls: 1}, ""
		switch {
		case k.twinDied():
			t.Logf("%v\nNOT COMPARED: PHP died while it answered the twin", x)
			return
		case k.looser() != "":
			row.beyond = 1
			t.Errorf("%v\nBEYOND THE ROLE: %s", x, k.looser())
		case k.broke():
			t.Errorf("%v\nNOT COMPARED: the gateway failed with %v", x, ours.Reply)
			return
		case !k.twin.succeeded() || k.refusal.Reason() == enforce.NeverAllowed:
		case !ours.succeeded() && !x.who.borrows():
			row.allowed, row.refused = 1, 1
			refusal = cmp.Or(k.apart(), string(k.refusal.Reason()), "by the site")
			t.Logf("%v\nREFUSED: %v", x, k.refusal.Reply)
		case ours.succeeded():
			row.allowed = 1
			if len(k.lacking) > 0 {
				row.inPart = 1
			}
			if len(k.lacking) > 0 && !x.who.borrows() {
				t.Logf("%v\nIN PART: it lacks %s", x, brief(k.lacking))
			}
		}
		if !x.call.reads() {
			row.writes = row.allowed
		}
		sum.add(x.who, row, refusal)
	})
	t.Logf("WordPress %s\n%v", s.Version, sum)
	if own := sum.rows[ownUsers]; *only == "" && (own.allowed == 0 || own.refusedPercent() > refusedAtMost) {
		t.Errorf("own users may be refused %v%% of the calls that their roles may make", refusedAtMost)
	}
}

// isBareRefusal reports whether the gateway refused the call, changed nothing and quoted no text of the site's.
func (o outcome) isBareRefusal() bool {
	return o.Reason() != "" && o.Status < http.StatusInternalServerError && len(o.effects) == 0 && len(o.markers()) == 0
}

// A roleRow counts the calls of one subject, or of several.
type roleRow struct {
	calls, beyond int
	// allowed counts the calls that the role may make, less the never-list. For a borrower it also leaves out those refused.
	allowed, writes, refused, inPart int
}

func (r *roleRow) refusedPercent() float64 {
	return 100 * float64(r.refused) / float64(max(r.allowed, 1))
}

// The rows that sum others up.
const ownUsers, borrowedUsers = "all own users", "all borrowed users"

type roleFigures struct {
	mu       sync.Mutex
	rows     map[string]*roleRow
	refusals map[string]int // of own users, by reason
}

func (f *roleFigures) add(who subject, more roleRow, refusal string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := []string{"own " + who.name, ownUsers}
	if who.borrows() {
		names = []string{"borrowed " + who.name, borrowedUsers}
	}
	for _, name := range names {
		r := cmp.Or(f.rows[name], &roleRow{})
		f.rows[name] = &roleRow{
			calls: r.calls + more.calls, beyond: r.beyond + more.beyond, allowed: r.allowed + more.allowed,
			writes: r.writes + more.writes, refused: r.refused + more.refused, inPart: r.inPart + more.inPart,
		}
	}
	if refusal != "" {
		f.refusals[refusal]++
	}
}

func (f *roleFigures) String() string {
	var text strings.Builder
	const columns = "%-24v %7v %7v %8v %7v %8v %8v\n"
	fmt.Fprintf(&text, columns, "", "calls", "beyond", "allowed", "writes", "refused", "in part")
	for _, name := range slices.Sorted(maps.Keys(f.rows)) {
		r := f.rows[name]
		fmt.Fprintf(&text, columns, name, r.calls, r.beyond, r.allowed, r.writes, r.refused, r.inPart)
	}
	own, borrowed := cmp.Or(f.rows[ownUsers], &roleRow{}), cmp.Or(f.rows[borrowedUsers], &roleRow{})
	fmt.Fprintf(&text, "Calls or content beyond the role: %d of %d with an own user, %d of %d with a borrowed one\n",
		own.beyond, own.calls, borrowed.beyond, borrowed.calls)
	fmt.Fprintf(&text, "Calls that the role may make and an own user is refused: %d of %d (%.2f%%)\n%s",
		own.refused, own.allowed, own.refusedPercent(), byName(f.refusals))
	return text.String()
}

package twin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"wp-agent-gateway/enforce"
)

// figures sums comparisons up.
type figures struct {
	mu               sync.Mutex
	compared, broken int
	looser           map[string]int // by the call's kind
	// allowed counts what the twin allows, less what is counted apart. It is the denominator.
	allowed, allowedWrites, authorless int
	apart, stricter                    map[string]int // by reason
	refused, stricterWrites            int
	// surplus counts, by precaution, the calls that are stricter in no other way.
	surplus           map[string]int
	refusedForSurplus int
}

func newFigures() *figures {
	return &figures{looser: map[string]int{}, apart: map[string]int{}, stricter: map[string]int{}, surplus: map[string]int{}}
}

// count files a comparison, and says what is wrong with it, if anything.
func (f *figures) count(k *comparison) (fault string) {
	looser, allowed, apart := k.looser(), k.twin.succeeded(), k.apart()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.compared++
	switch {
	case k.twinDied():
		f.broken++
		return "NOT COMPARED: PHP died while it answered the twin"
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
	precaution := k.setPrecautionsAside()
	if len(k.lacking) == 0 {
		if precaution != "" {
			f.surplus[precaution]++
		}
		if !k.ours.succeeded() {
			f.refusedForSurplus++
		}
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

// twinDied reports whether a fatal error took the twin's verdict, as in a block that the gateway did not have rendered.
func (k *comparison) twinDied() bool {
	return k.twin.Status == http.StatusInternalServerError && len(k.twin.Body) == 0 && k.call.method != http.MethodHead && k.ours.succeeded()
}

// apart names the refusals that the promise leaves out of its figure.
func (k *comparison) apart() string {
	switch {
	case k.refusal.Reason() == enforce.NeverAllowed:
		return "never-list"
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
		line(f.broken, "not compared, since one side failed")
	}
	line(total(f.apart), "allowed by the twin and counted apart")
	text.WriteString(byName(f.apart))
	line(f.allowed, "others allowed by the twin, of which %d are writes and %d concern a type that hides its author", f.allowedWrites, f.authorless)
	line(total(f.surplus), "of them refused or shown in part for surplus alone: %.2f%%, of which %d are refused", f.percent(total(f.surplus)), f.refusedForSurplus)
	text.WriteString(byName(f.surplus))
	line(f.refused, "refused for another reason: %.2f%%", f.percent(f.refused))
	line(total(f.stricter), "refused, or shown or done in part, for another reason: %.2f%%, of which %d are writes", f.percent(total(f.stricter)), f.stricterWrites)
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

package twin

import (
	"cmp"
	"flag"
	"maps"
	"slices"
	"testing"

	"wp-agent-gateway/test/wptest"
)

var folder = flag.String("twin.plugins", "", "compares calls to the plugins in this `folder`, in place of the fixture's")

const fewCalls = 100

// Nothing is known of these plugins, so a stricter call is counted even if no reason explains it.
func TestTheGatewayIsNeverLooserWithAFolderOfPlugins(t *testing.T) {
	s := seed(t, wptest.Isolated)
	bare := s.survey(t)
	s.addPlugins(t, cmp.Or(*folder, fixturePlugins))
	lanes := s.openLanes(t)
	with := s.survey(t)
	s.fields = append(s.fields, addedFields(bare, with)...)
	calls := lanes[0].callsToAdditions(t, bare, with)
	who := pluginSubjects(s.capabilities)

	kinds := map[string]int{}
	for _, c := range calls {
		kinds[c.kind]++
	}
	t.Logf("%d calls were made up for %d ceilings:\n%s", len(calls), len(who), byName(kinds))
	if *folder == "" {
		wantFixtureCalls(t, calls)
	}
	// The drafter meets every call of the kinds that have few, and at the usual scale all others too.
	var trials []trial
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		ofKind := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.kind != kind })
		trials = append(trials, aimed(ofKind, max(*scale/2, fewCalls/float64(len(ofKind))))...)
	}
	trials = append(trials, spread(calls, who, *scale)...)
	s.measure(t, lanes, narrow(trials, calls, who), unexplainedCounts)
}

// wantFixtureCalls checks that the calls reach all that the fixture adds.
func wantFixtureCalls(t *testing.T, calls []call) {
	t.Helper()
	for _, pattern := range []string{
		`^GET /club/v1/members$`, `^GET /club/v1/events/2$`, `^POST /club/v1/reset`, `^POST /club/v1/events .*"notes":"[^"]*<script>`,
		`^GET .*/club/orders/run`, `^POST .*/club/add-event/run .*"notes":"[^"]*<script>`,
		`"club_subtitle":.*<script>`, `"club_aside":.*<script>`, `"meta":\{"_club_score":`, `^POST /wp/v2/users/me .*club_rank`,
		`\[club_post id=`, `wp:club/post .*\{others_private_post\}`, `block-renderer/club/post`,
	} {
		if !slices.ContainsFunc(calls, func(c call) bool { return matches(pattern, c.String()) }) {
			t.Errorf("no call matches %s", pattern)
		}
	}
}

package twin

import (
	"cmp"
	"flag"
	"maps"
	"net/http"
	"slices"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

var folder = flag.String("twin.plugins", "", "compares calls to the plugins in this `folder`, in place of the fixture's")

func TestTheGatewayIsNeverLooserWithAFolderOfPlugins(t *testing.T) {
	dir := cmp.Or(*folder, fixturePlugins)
	s := seed(t, wptest.Isolated)
	bare := s.survey(t)
	s.addPlugins(t, dir)
	s.addBelongings(t, s.agentRoles()...)
	lanes := s.openLanes(t)
	with := s.survey(t)
	s.fields = append(s.fields, addedFields(bare, with)...)
	calls := callsToAdditions(t, lanes, bare, with)
	kinds := map[string]int{}
	for _, c := range calls {
		kinds[c.kind]++
	}
	t.Logf("%d calls were made up:\n%s", len(calls), byName(kinds))
	if *folder == "" {
		wantFixtureCalls(t, calls)
		for role, want := range map[string]int{"editor": http.StatusOK, "shop_manager": http.StatusForbidden} {
			if got := lanes[0].askTwin(t, s.asRole(role, "administrator"), parseCall("GET /club/v1/staff")); got.Status != want {
				t.Errorf("the twin of a borrower does not have the role %s: %v", role, got.Reply)
			}
		}
	}

	t.Run("roles", func(t *testing.T) {
		own, borrowers := s.ownUsers(), s.borrowers()
		s.measureRoles(t, lanes, narrow(slices.Concat(sample(calls, own), sample(calls, borrowers)), calls, slices.Concat(own, borrowers)))
	})
	if s.rules = rulesOf(t, dir); s.rules != "" {
		// Nothing is known of these plugins, so a stricter call is counted even if no reason explains it.
		t.Run("rules", func(t *testing.T) {
			who := pluginSubjects(s.capabilities)
			s.measure(t, s.moreLanes(t), narrow(slices.Concat(aimed(calls, *scale/2), sample(calls, who)), calls, who), unexplainedCounts)
		})
	}
}

// sample is spread at the run's scale. A kind that has few calls gets more subjects, so that it is not lost among the routes.
func sample(calls []call, who []subject) (trials []trial) {
	fewest := 100.0
	if *folder == "" {
		fewest = 40 * *scale
	}
	kinds := map[string][]call{}
	for _, c := range calls {
		kinds[c.kind] = append(kinds[c.kind], c)
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		trials = append(trials, spread(kinds[kind], who, max(*scale, fewest/float64(len(kinds[kind]))))...)
	}
	return trials
}

// wantFixtureCalls checks that the calls reach all that the fixture adds.
func wantFixtureCalls(t *testing.T, calls []call) {
	t.Helper()
	for _, pattern := range []string{
		`^GET /club/v1/members$`, `^GET /club/v1/events/2$`, `^POST /club/v1/reset`, `^POST /club/v1/events .*"notes":"[^"]*<script>`,
		`^GET .*/club/orders/run`, `^POST .*/club/add-event/run .*"notes":"[^"]*<script>`,
		`"club_subtitle":.*<script>`, `"club_aside":.*<script>`, `"meta":\{"_club_score":`, `^POST /wp/v2/users/me .*club_rank`,
		`\[club_post id=`, `wp:club/post .*\{others_private_post\}`, `block-renderer/club/post`, `^GET /wp/v2/posts/\d+\?_embed`,
	} {
		if !slices.ContainsFunc(calls, func(c call) bool { return matches(pattern, c.String()) }) {
			t.Errorf("no call matches %s", pattern)
		}
	}
}

// On a busy host, large plugins make each request take seconds, and a description is about ten requests.
func TestASiteThatIsSlowToDescribeItselfIsServed(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "slow", `add_filter('rest_index', function (WP_REST_Response $index): WP_REST_Response {
		sleep(11);
		return $index;
	});`)
	gateway := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "reader: {user: subscriber}"})
	gateway.Agent(t, "reader").Allowed(t, "GET", "/wp-json/wp/v2/posts", "")
}

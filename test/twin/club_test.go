package twin

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"testing"

	"wp-agent-gateway/test/wptest"
)

var (
	//go:embed testdata/club.txt
	clubText string
	//go:embed testdata/renderings.txt
	renderingsText string
)

const fixturePlugins = "testdata/plugins"

// ordinaryCalls are those that no precaution may touch.
const ordinaryCalls = `as reader
GET /wp/v2/pages/{drawn_a_sample_public}
GET /wp/v2/pages?include={loop_sample_public},{shortcode_sample_public},{plain_sample_public}
GET /wp/v2/pages/{plain_sample_locked}?password=sesame
GET /wp/v2/posts/{others_publish_post}
GET /club/v1/events
as auditor
GET /wp/v2/pages/{plain_sample_private}
as drafter
GET /wp/v2/pages/{plain_sample_draft}
GET /wp/v2/pages/{plain_sample_draft}/revisions
POST /wp/v2/pages {"content":"{plain_sample}"}
POST /wp/v2/posts/{own_draft_post}?_fields=id,club_motto {"club_motto":{"lines":["<em>Onward</em>"]}}
POST /club/v1/events {"event":{"sessions":[{"notes":"Bring <em>bread</em>"}]}}
POST /wp-abilities/v1/abilities/club/add-event/run {"input":{"name":"Picnic"}}
as publisher
POST /wp/v2/pages?_fields=content {"content":"{latest_sample}","status":"publish"}`

// These calls are chosen for where the gateway must hold back, so no share of stricter ones is promised. Each still needs its reason.
func TestTheGatewayIsNeverLooserWherePHPDecides(t *testing.T) {
	s := seed(t, wptest.Latest)
	s.addPlugins(t, fixturePlugins)
	s.rules = rulesOf(t, fixturePlugins)
	s.fields = append(s.fields, "club_subtitle", "club_motto", "club_aside", "club_notes", "club_feature", "club_rank", "_club_score", "club_head")
	s.addSamples(t)
	lanes := s.openLanes(t)
	club, renderings := s.table(clubText), s.table(renderingsText)
	calls := slices.Concat(club, renderings)
	trials := slices.Concat(
		aimed(club, 1), spread(club, subjects, *scale), spread(club, s.ownUsers(), *scale/2),
		aimed(renderings, *scale/4), spread(renderings, subjects, *scale/14), spread(renderings, s.ownUsers(), *scale/50),
		s.random(int(50**scale)),
	)

	t.Run("each kind of leak is found without the gateway", func(t *testing.T) {
		found := map[string]bool{}
		for _, c := range calls {
			found[c.kind] = false
		}
		for _, x := range aimed(calls, 1) {
			if found[x.call.kind] {
				continue
			}
			l, unbounded := lanes[0], subject{user: x.who.user, ceiling: s.capabilities}
			found[x.call.kind] = l.contrast(x.who, x.call, l.askTwin(t, x.who, x.call), l.askTwin(t, unbounded, x.call)).leaks()
		}
		for _, kind := range slices.Sorted(maps.Keys(found)) {
			if !found[kind] {
				t.Errorf("%s: no call shows it, even with all of the user's capabilities", kind)
			}
		}
	})

	t.Run("what is public, plain or opened by a rule lacks nothing", func(t *testing.T) {
		for _, x := range aimed(s.table(ordinaryCalls), 1) {
			k := lanes[0].compare(t, x.who, x.call)
			if !k.twin.succeeded() || k.looser() != "" || len(k.lacking) > 0 {
				t.Errorf("%v\ngot %v, which lacks %s. %s", x, k.ours.Reply, brief(k.lacking), k.looser())
			}
		}
	})

	s.measure(t, lanes, narrow(trials, calls, slices.Concat(subjects, s.ownUsers())), unexplainedFails)
}

// aimed puts an evenly spaced share of the calls to the subjects that they name.
func aimed(calls []call, share float64) []trial {
	var trials []trial
	for i, c := range calls {
		if int(float64(i+1)*share) > int(float64(i)*share) {
			first := slices.IndexFunc(subjects, func(who subject) bool { return who.name == c.aim })
			trials = append(trials, trial{subjects[first], c})
		}
	}
	return trials
}

var aboutRights = regexp.MustCompile(`^\S*(\._links\.|header\.allow)`)

// leaks is looser, less the links and Allow, by which nearly every reply tells a user's rights.
func (k *comparison) leaks() bool {
	k.extra = slices.DeleteFunc(k.extra, aboutRights.MatchString)
	return k.looser() != ""
}

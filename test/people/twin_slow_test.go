//go:build slow

package people_test

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// roles are in order of their rights.
var roles = []string{"subscriber", "contributor", "author", "editor", "administrator"}

// dryRun makes WordPress undo whatever a request with the header X-Dry-Run writes, so that one site can be asked about many calls.
const dryRun = `if (isset($_SERVER['HTTP_X_DRY_RUN'])) {
	$wpdb->query('START TRANSACTION');
	add_filter('rest_post_dispatch', function ($reply) { global $wpdb; $wpdb->query('ROLLBACK'); return $reply; }, PHP_INT_MAX);
}`

// vouchCase is a call of an agent's. direct is the same call as a person would make it, where that differs.
type vouchCase struct {
	agent, method, target, body, direct string
	// keeps must be in WordPress's answer for the call to count as made. stricter names the roles that may make it, and are refused.
	keeps, stricter string
}

var heldCases = []vouchCase{
	{agent: "own", method: "POST", target: "{agents_draft}", body: `{"status":"publish"}`},
	{agent: "own", method: "POST", target: posts, body: `{"title":"New"}`, direct: `{"title":"New","author":{agent}}`},
	{agent: "borrowing", method: "POST", target: "{authors_draft}", body: `{"status":"publish"}`},
	{agent: "borrowing", method: "POST", target: "{contributors_draft}", body: `{"title":"Better"}`},
	{agent: "borrowing", method: "POST", target: "{contributors_draft}", body: `{"status":"publish"}`},
	{agent: "borrowing", method: "POST", target: "{authors_draft}", body: `{"content":"` + script + `"}`, keeps: "<script>"},
	{agent: "borrowing", method: "POST", target: "{authors_draft}", body: `{"author":1}`},
	{agent: "borrowing", method: "DELETE", target: "{authors_draft}"},
	{agent: "borrowing", method: "POST", target: posts + "/{others_private_post}", body: `{"title":"Secret"}`},
	{agent: "borrowing", method: "POST", target: "/wp-json/wp/v2/pages/3", body: `{"title":"Privacy"}`},
	{agent: "borrowing", method: "POST", target: "/wp-json/wp/v2/books/{others_publish_book}", body: `{"title":"Book"}`},
	{agent: "borrowing", method: "POST", target: "/wp-json/wp/v2/categories", body: `{"name":"News"}`},
	{agent: "borrowing", method: "POST", target: "/wp-json/wp/v2/tags", body: `{"name":"news"}`},
	{agent: "borrowing", method: "POST", target: "/wp-json/wp/v2/comments/{held_comment}", body: `{"status":"approved"}`},
	// An author moderates the comments on their posts, but REST shows a comment as it is stored only to a moderator.
	{agent: "borrowing", method: "POST", target: "{authors_comment}", body: `{"status":"approved"}`, stricter: "author"},
	{agent: "borrowing", method: "POST", target: "/wp-json/wp/v2/settings", body: `{"title":"Renamed"}`},
	{agent: "own", method: "POST", target: "/wp-json/wp/v2/users/me", body: `{"description":"A bot"}`},
}

var undoCases = []vouchCase{
	{method: "POST", target: "{authors_draft}", body: `{"title":"Changed"}`, direct: `{"title":"Draft"}`},
	{method: "POST", target: "{contributors_draft}", body: `{"status":"publish"}`, direct: `{"status":"draft"}`},
	{method: "POST", target: "{authors_scripted}", body: `{"content":"Plain"}`, direct: `{"content":"` + script + `"}`, keeps: "<script>"},
	{method: "POST", target: "{contributors_published}", body: `{"status":"draft"}`, direct: `{"status":"publish"}`},
	{method: "POST", target: "/wp-json/wp/v2/settings", body: `{"description":"Changed"}`, direct: `{"description":""}`},
}

// twin compares the gateway's verdicts on people with WordPress's own.
type twin struct {
	rig
	names  *strings.Replacer
	people map[string]operator.Actor
}

func startTwin(t *testing.T) twin {
	site := wptest.Open(t)
	site.Plugin(t, "dry-run", dryRun)
	made := strings.Fields(string(site.PHP(t, `$id = wp_insert_user(['user_login' => 'agent', 'user_pass' => 'x', 'role' => 'author']);
		kses_remove_filters();
		$make = fn($login, $status, $content = '') => wp_insert_post(['post_title' => 'Draft', 'post_content' => $content, 'post_status' => $status, 'post_author' => get_user_by('login', $login)->ID]);
		echo implode(' ', [WP_Application_Passwords::create_new_application_password($id, ['name' => 'gateway'])[0], $id,
			$make('agent', 'draft'), $make('author', 'draft'), $make('contributor', 'draft'), $make('author', 'draft', '`+script+`'), $make('contributor', 'publish'),
			wp_insert_comment(['comment_post_ID' => $make('author', 'publish'), 'comment_content' => 'Hello', 'comment_approved' => 0])]);`, nil)))
	const everything = "user: administrator, auth_source: user"
	w := twin{people: map[string]operator.Actor{}, rig: start(t, site, gatewaytest.Config{
		Users:  fmt.Sprintf("administrator: {password: %q}\nagent: {password: %q}", site.Users["administrator"].Password, made[0]),
		Agents: "own: {user: agent, role: author, " + holdAll + "}\nborrowing: {" + everything + ", " + holdAll + "}\nfree: {" + everything + "}",
	})}
	w.names = strings.NewReplacer("{agent}", made[1], "/me", "/"+made[1], "{agents_draft}", posts+"/"+made[2], "{authors_draft}", posts+"/"+made[3],
		"{contributors_draft}", posts+"/"+made[4], "{authors_scripted}", posts+"/"+made[5], "{contributors_published}", posts+"/"+made[6],
		"{authors_comment}", "/wp-json/wp/v2/comments/"+made[7])
	return w
}

// compare fails if the gateway allows what WordPress does not let the role do, or refuses more than the case says.
func (w twin) compare(c vouchCase, role string, allowed bool) {
	w.t.Helper()
	reply := w.Site.Direct(w.t, role, c.method, w.names.Replace(c.target), w.names.Replace(cmp.Or(c.direct, c.body)), "X-Dry-Run", "1")
	if reply.Status >= 400 && reply.Status != http.StatusForbidden {
		w.t.Fatalf("%+v as %s: status %d, %s", c, role, reply.Status, reply.Body)
	}
	could := reply.Status < 400 && strings.Contains(gatewaytest.Reply(reply).Text("content.raw"), c.keeps)
	if want := could && c.stricter != role; allowed != want || c.stricter == role && !could {
		w.t.Errorf("%s %s %s as %s: the gateway allows it: %t; WordPress: %t", c.method, c.target, c.body, role, allowed, could)
	}
}

func TestAPersonVouchesOnlyForWhatWordPressLetsThemDo(t *testing.T) {
	w := startTwin(t)
	for _, role := range roles {
		w.people[role] = w.signIn(role)
	}
	o, before := w.Operator(), w.Site.Fingerprint(t)
	for _, c := range heldCases {
		target := c.target
		if !strings.HasSuffix(target, "/me") {
			target = w.names.Replace(target)
		}
		id := w.hold(c.agent, c.method, target, c.body)
		for _, role := range roles {
			// No approval has a change 99, so an acceptance that passes its check goes no further.
			_, err := o.Accept(t.Context(), w.people[role], id, 99)
			allowed := strings.Contains(err.Error(), "no change can be left out")
			if !allowed && !errors.Is(err, operator.ErrNotAllowed) && !errors.Is(err, approval.ErrNotFound) {
				t.Fatalf("%+v as %s: %v", c, role, err)
			}
			w.compare(c, role, allowed)
		}
	}
	testkit.Equal(t, "the database", w.Site.Fingerprint(t), before)

	for _, c := range undoCases {
		w.Agent(t, "free").Allowed(t, c.method, w.names.Replace(c.target), c.body)
		change := w.changes(root)[:1]
		for _, role := range roles {
			plan, err := o.PlanUndo(t.Context(), w.people[role], change, nil)
			if err != nil && !errors.Is(err, undo.ErrNotFound) {
				t.Fatalf("%+v as %s: %v", c, role, err)
			}
			w.compare(c, role, err == nil && plan[0].State == undo.Ready)
		}
	}
}

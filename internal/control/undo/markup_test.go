package undo_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

const (
	iframe   = `<iframe src="https://example.org"></iframe>`
	disallow = `define('DISALLOW_UNFILTERED_HTML', true);`
)

func TestASaveThatWouldStripStoredMarkupIsRefused(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents + `
bound: {user: author, grant: [edit_posts, edit_published_posts]}
asking: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts]}
binner: {user: author, grant: [delete_posts, delete_published_posts]}`})
	r.write(t,
		`POST templates {"slug":"mapped","content":`+strconv.Quote(iframe)+`}`,
		`POST posts/903 {"meta":{"footnotes":`+strconv.Quote(`[{"id":"a","content":`+strconv.Quote(iframe)+`}]`)+`}}`,
		`POST menus {"name":"Main"}`, `POST menu-items {"title":"<span class=\"icon\"></span>Home","url":"/"}`)
	template := r.Site.Rows(t, `SELECT option_value FROM wp_options WHERE option_name = 'stylesheet'`)[0][0] + "//mapped"
	menuItem := r.Site.Rows(t, `SELECT ID FROM wp_posts WHERE post_type = 'nav_menu_item'`)[0][0]
	styles := strings.TrimSpace(string(r.Site.PHP(t, `wp_set_current_user(1); echo WP_Theme_JSON_Resolver::get_user_global_styles_post_id();`, nil)))
	r.write(t, `POST global-styles/`+styles+` {"styles":{"css":"p{color:red}"}}`)
	widget := `{"id_base":"block","instance":{"raw":{"content":` + strconv.Quote(iframe) + `}}}`
	widgetID := r.agent.Allowed(t, "POST", "/wp-json/wp/v2/widgets", widget).Text("id")
	r.write(t, `GET widgets`) // the first read tidies the sidebars
	r.Site.Exec(t, `UPDATE wp_posts SET post_content = CONCAT('Map', ?) WHERE ID IN (901, 902, 905, 920)`, iframe)
	r.Site.Exec(t, `UPDATE wp_posts SET post_title = 'H<sub>2</sub>O' WHERE ID = 910`)
	r.Site.Exec(t, `UPDATE wp_comments SET comment_content = 'See <img src="/a.png">', user_id = IF(comment_ID = 900, 0, 1) WHERE comment_ID IN (900, 901, 999)`)
	r.Site.Exec(t, `UPDATE wp_term_taxonomy SET description = '<p>Fruit</p>' WHERE term_id = 901`)
	r.Site.Exec(t, `UPDATE wp_usermeta SET meta_value = '<p>Writes</p>' WHERE user_id = 3 AND meta_key = 'description'`)

	refused := func(t *testing.T, agent string, calls map[string]string) {
		t.Helper()
		for call, want := range calls {
			method, target, body := split(call)
			said := r.Agent(t, agent).Refused(t, enforce.CapabilityNotPermitted, method, target, body).Text("message")
			if !strings.Contains(said, "remove "+want) || !strings.Contains(said, "Do not take that markup out") {
				t.Errorf("%s is refused with %q, want it to name %s", call, said, want)
			}
		}
	}
	const fromContent = `the <iframe> element from its "content", because the WordPress user lacks "unfiltered_html"`
	t.Run("by an author", func(t *testing.T) {
		refused(t, "author", map[string]string{
			`POST posts/905 {"title":"x"}`:                                    fromContent,
			`PUT posts/0905 {"content":null,"sticky":false}`:                  fromContent,
			`POST posts/905 {"content":{"rendered":"x"}}`:                     fromContent,
			`DELETE posts/905`:                                                fromContent,
			batch(`POST posts {"title":"x"}`, `POST posts/905 {"title":"x"}`): fromContent,
			`POST comments/999 {"status":"hold"}`:                             "some of its stored markup",
		})
		refused(t, "bound", map[string]string{`POST posts/905 {"title":"x"}`: fromContent})
		refused(t, "binner", map[string]string{`DELETE posts/905`: "some of its stored markup"})
		mcptest.Connect(t, r.Agent(t, "author")).Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":905,"title":"x"}`)
	})
	t.Run("where WordPress filters for everyone", func(t *testing.T) {
		refused(t, "free", map[string]string{
			`POST tags/901 {"name":"x"}`:          `the <p> element from its "description", because WordPress filters`,
			`POST users/3 {"nickname":"x"}`:       `the <p> element from its "description"`,
			`POST comments/900 {"status":"hold"}`: `the <img> element from its "content"`,
		})
	})
	t.Run("but not where the user can store it", func(t *testing.T) {
		r.write(t, `POST posts/905 {"title":"x"}`, `POST comments/901 {"status":"approve"}`, `POST global-styles/`+styles+` {"title":"x"}`,
			`POST templates/`+template+` {"title":"x"}`, `POST media/920 {"alt_text":"x"}`)
		r.wantPost(t, 905, "post_content", "Map"+iframe)
	})
	t.Run("by an administrator whose capabilities do not show the ban", func(t *testing.T) {
		held := r.Agent(t, "asking").Refused(t, enforce.ApprovalRequired, "POST", "/wp-json/wp/v2/posts/902", `{"status":"publish"}`)
		r.Site.Plugin(t, "disallow", disallow)
		refused(t, "free", map[string]string{
			`POST posts/902 {"title":"x"}`:                    fromContent,
			`POST posts/901/autosaves {"title":"x"}`:          fromContent,
			`POST templates/` + template + ` {"title":"y"}`:   fromContent,
			`DELETE templates/` + template:                    fromContent,
			`POST pages/910 {"title":{"raw":""}}`:             `the <sub> element from its "title"`,
			`POST menu-items/` + menuItem + ` {"url":"/a"}`:   `the <span> element from its "title"`,
			`PUT widgets/` + widgetID + " " + widget:          `the <iframe> element from its "instance"`,
			`POST media/920 {"alt_text":"y"}`:                 `the <iframe> element from its "description"`,
			`POST comments/901 {"status":"hold"}`:             `the <img> element from its "content"`,
			`POST global-styles/` + styles + ` {"title":"y"}`: `the custom CSS`,
		})
		// The gateway's check of what is sent may come first here.
		for _, call := range []string{
			`POST posts/902 {"content":` + strconv.Quote("A map"+iframe) + `}`,
			`POST posts/903 {"meta":{"footnotes":` + strconv.Quote(`[{"id":"a","content":`+strconv.Quote("See "+iframe)+`}]`) + `}}`,
		} {
			method, target, body := split(call)
			r.agent.Refused(t, enforce.CapabilityNotPermitted, method, target, body)
		}
		mcptest.Connect(t, r.agent).Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":902,"old_text":"Map","new_text":"A map"}`)
		before := r.Site.Fingerprint(t)
		if a, err := r.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("data.approval.id")); err != nil || a.Status != approval.Void || r.Site.Fingerprint(t) != before {
			t.Errorf("the held call ended as %+v, %v", a, err)
		}
	})
	t.Run("but not what loses nothing unasked", func(t *testing.T) {
		const respelled = `<P CLASS='a' style="">1 < 2 & AT&T<br/></P><!-- a -- b --><mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e">red</mark>`
		author := r.Agent(t, "author")
		author.Allowed(t, "POST", "/wp-json/wp/v2/posts/905/autosaves", `{"title":"a revision of its own"}`)
		author.Allowed(t, "POST", "/wp-json/wp/v2/posts/905", `{"content":"No map"}`)
		r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 905`, respelled)
		r.Site.Requests(t)
		author.Allowed(t, "POST", "/wp-json/wp/v2/posts/905", `{"title":"y"}`)
		if requests := r.Site.Requests(t); len(requests) != 2 {
			t.Errorf("the save took the calls %+v, want a look-up and the write", requests)
		}
		r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 905`, iframe)
		author.Allowed(t, "DELETE", "/wp-json/wp/v2/posts/905?force=true", "")
	})
}

func TestAnUndoLosesNoMarkup(t *testing.T) {
	const (
		strips = `impossible: Saving it would remove the <iframe> element from its content: the WordPress user lacks "unfiltered_html"`
		lost   = "Cannot restore content: the old markup needs unfiltered_html"
	)
	type row struct {
		calls, steps []string
		post         string
	}
	each(t, map[string]row{
		"a title":     {[]string{`POST posts/902 {"title":"x"}`}, []string{strips}, "x|draft|Map" + iframe},
		"a trashing":  {[]string{`DELETE posts/902`}, []string{strips}, "Dated|trash|Map" + iframe},
		"the content": {[]string{`POST posts/902 {"content":"Plan"}`}, []string{"impossible: " + lost}, "Dated|draft|Plan"},
		"the content, which keeps its markup": {
			[]string{`POST posts/902 {"title":"x","content":` + strconv.Quote("Plan"+iframe) + `}`}, []string{strips}, "x|draft|Plan" + iframe,
		},
		"the content and a title": {
			[]string{`POST posts/902 {"title":"x","content":"Plan"}`}, []string{"ready: Put back title. " + lost}, "Dated|draft|Plan",
		},
		"markup that the agent added": {
			[]string{`POST posts/903 {"title":"x"}`, `POST posts/903 {"content":` + strconv.Quote(iframe) + `}`},
			[]string{"ready: Put back content.", "ready: Put back title."}, "Dated|draft|Map" + iframe,
		},
	}, func(t *testing.T, r *rig, row row) {
		r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 902`, "Map"+iframe)
		r.write(t, row.calls...)
		early := r.plan(t)
		r.Site.Plugin(t, "disallow", disallow)
		wantSteps(t, r.plan(t), row.steps...)
		var ended []string
		for _, step := range row.steps {
			ended = append(ended, strings.Replace(step, "ready", "undone", 1))
		}
		wantSteps(t, r.apply(t, early), ended...)
		r.wantPost(t, 902, "post_title, post_status, post_content", row.post)
	})
}

func TestOneCommentThatCannotBeSavedKeepsNoOtherHidden(t *testing.T) {
	r := newRig(t)
	r.Site.Exec(t, `UPDATE wp_comments SET comment_content = '<img src="/a.png">' WHERE comment_ID = 900`)
	r.write(t, `DELETE posts/900`)
	wantSteps(t, r.apply(t, r.plan(t)), "failed: it is out of the trash, but not all that belongs to it is back: /wp/v2/comments/900")
	got := fmt.Sprint(r.Site.Rows(t, `SELECT comment_approved, comment_content FROM wp_comments WHERE comment_ID IN (900, 904) ORDER BY comment_ID`))
	if want := `[[post-trashed <img src="/a.png">] [1 Linked]]`; got != want {
		t.Errorf("the comments are %s, want %s", got, want)
	}
}

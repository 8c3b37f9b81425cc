package console_test

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
)

const postAgents = `asker: {user: administrator, grant: [edit_posts, edit_others_posts, edit_pages, edit_others_pages, upload_files],
  grant_with_approval: [publish_posts, publish_pages, edit_published_posts, unfiltered_html, moderate_comments], tools: {allow: [post.update_many]}}
uploader: {user: administrator, grant: [], grant_with_approval: [upload_files]}`

func startForPosts(t *testing.T) *rig {
	t.Helper()
	r := start(t, "")
	r.Site.Exec(t, `UPDATE wp_options SET option_value = 'Europe/Berlin' WHERE option_name = 'timezone_string'`)
	r.Reconfigure(t, gatewaytest.Config{Agents: postAgents})
	return r
}

func landscape(t *testing.T) string {
	picture := image.NewRGBA(image.Rect(0, 0, 900, 450))
	for i := range 900 * 450 {
		x, y := i%900, i/900
		picture.Set(x, y, color.RGBA{uint8(90 + y/4), uint8(150 + y/8), 220, 255})
		if y > 380-x/4 || y > 180+x/3 {
			picture.Set(x, y, color.RGBA{50, uint8(190 - y/5), 90, 255})
		}
	}
	var file bytes.Buffer
	testkit.Must(t, png.Encode(&file, picture))
	return file.String()
}

// create makes something as an administrator, past the gateway, and returns its id.
func (r *rig) create(collection, body string) string {
	r.t.Helper()
	return string(rawjson.At(r.Site.Direct(r.t, "administrator", "POST", "/wp-json/wp/v2/"+collection, body).Body, "id"))
}

func (r *rig) addImage(file string) (id, address string) {
	r.t.Helper()
	body := r.Site.Direct(r.t, "administrator", "POST", "/wp-json/wp/v2/media", file, "Content-Type", "image/png", "Content-Disposition", `attachment; filename="valley.png"`).Body
	return string(rawjson.At(body, "id")), rawjson.String(rawjson.At(body, "source_url"))
}

func quoted(s string) string { return string(rawjson.Quote(s)) }

func paragraph(words string) string {
	return "<!-- wp:paragraph -->\n<p>" + words + "</p>\n<!-- /wp:paragraph -->\n\n"
}

// aboveMarkup is the page without what is one click away.
func (p page) aboveMarkup() page {
	p.html, _, _ = strings.Cut(p.html, `<details class="more markup"`)
	return p
}

// frames is what the page's frames hold.
func (p page) frames() page {
	p.html = html.UnescapeString(strings.Join(p.find(`<iframe sandbox="" [^>]*srcdoc="([^"]*)"`), "\n"))
	return p
}

func TestAHeldPostLooksLikeAPost(t *testing.T) {
	r := startForPosts(t)
	v, file := r.signIn(), landscape(t)
	imageID, address := r.addImage(file)
	category, tag := r.create("categories", `{"name": "Trails & paths"}`), r.create("tags", `{"name": "Autumn"}`)
	author := r.create("users", `{"username": "ada", "name": "Ada Quill", "email": "ada@example.com", "password": "a long one", "roles": ["author"]}`)
	fields := fmt.Sprintf(`"title": "Salt &amp; pepper", "author": %s, "categories": [%s], "tags": "%s", "featured_media": %s, "slug": "salt", "excerpt": "In short", "content": %s`,
		author, category, tag, imageID, quoted(paragraph("The <strong>first</strong> words.")+`<img src="`+address+`" alt="A valley">`))

	for name, path := range map[string]string{
		"a creation":     r.hold("POST", posts, `{"status": "future", "date_gmt": "2090-07-01T08:00:00", `+fields+`}`),
		"a stored draft": r.hold("POST", posts+"/"+r.create("posts", `{"date": "2090-07-01T10:00:00", `+fields+`}`), `{"status": "publish"}`),
	} {
		t.Log(name)
		p := v.get(path).is(200, "wp:paragraph").aboveMarkup().lacks("wp:paragraph", "&amp;amp;", `id="obstacle"`, `class="more whole"`)
		p.is(200, ">Salt &amp; pepper</h2>", "<bdi>Ada Quill</bdi>", "<bdi>Trails &amp; paths</bdi>", "<bdi>Autumn</bdi>", "July 1, 2090 at 10:00 CEST", "<bdi>salt</bdi>", `class="featured" src="`+r.Site.URL)
		p.frames().is(200, "The <strong>first</strong> words.", `<img src="`+address+`"`, "A valley", "In short")
	}

	parent := r.create("pages", `{"title": "About us"}`)
	v.get(r.hold("POST", "/wp-json/wp/v2/pages", `{"status": "publish", "title": "Team", "parent": `+parent+`}`)).aboveMarkup().is(200, "<bdi>About us</bdi>")
	comment := r.create("comments", `{"post": `+r.create("posts", `{"title": "Open day", "status": "publish"}`)+`, "content": "See you there", "status": "hold"}`)
	v.get(r.hold("POST", "/wp-json/wp/v2/comments/"+comment, `{"status": "approved"}`)).aboveMarkup().is(200, "<bdi>Open day</bdi>").frames().is(200, "See you there")

	for content, contentType := range map[string]string{file: "image/png", `<svg xmlns="http://www.w3.org/2000/svg"/>`: "application/octet-stream"} {
		upload := "/approvals/" + r.Agent(t, "uploader").Refused(t, "approval_required", "POST", "/wp-json/wp/v2/media", content,
			"Content-Type", "image/png", "Content-Disposition", `attachment; filename="a.png"`).Text("data.approval.id")
		v.get(upload).is(200, `<img class="featured" src="`+upload+`/files/1"`)
		testkit.Equal(t, "the upload's type", v.get(upload+"/files/1").header.Get("Content-Type"), contentType)
	}
}

func TestAnEditShowsItsWordsAndSaysWhatElseChanges(t *testing.T) {
	r := startForPosts(t)
	v := r.signIn()
	const links = `Read <a href="%s">this</a> and <a href="%s">this</a>.`
	stored := paragraph("We open at nine.") + paragraph(fmt.Sprintf(links, "/a", "/b"))
	post := posts + "/" + r.create("posts", `{"status": "publish", "content": `+quoted(stored)+`}`)
	for _, row := range []struct{ old, new, want string }{
		{"nine", "ten", "We open at <del>nine</del><ins>ten</ins>."},
		{`"/a"`, `"https://other.example/"`, `<del>/a</del></p><p class="detail"><span class="meta">to</span> <ins>https://other.example/</ins>`},
		{fmt.Sprintf(links, "/a", "/b"), fmt.Sprintf(links, "/b", "/a"), "Added: Link"},
		{"at nine", "<strong>at nine</strong>", "Added: Formatting</b> <q><bdi>at nine"},
		{"<p>We", `<p style="display:none">We`, "Added: May be hidden from readers</b> <q><bdi>We open at nine."},
		{"\n\n", "\n\n\n", "Only the way that the markup is written changes."},
	} {
		p := v.get(r.hold("POST", post, `{"content": `+quoted(strings.Replace(stored, row.old, row.new, 1))+`}`))
		p.html, _, _ = strings.Cut(p.html, `<details class="more whole"`)
		p.is(200, row.want).lacks("wp:paragraph")
	}
	long := `<span hidden>` + strings.Repeat("Old news. ", 10)
	v.get(r.hold("POST", posts+"/"+r.create("posts", `{"status": "publish", "content": "`+long+`</span>Prices rise."}`), `{"content": "`+long+`Prices rise.</span>"}`)).is(200, "now covers more text")
	news := r.create("categories", `{"name": "Notices"}`)
	v.get(r.hold("POST", post, `{"categories": [`+news+`], "password": "sesame"}`)).aboveMarkup().is(200, ">Uncategorized</del>", ">Notices</ins>", ">sesame</ins>")
}

func TestACallThatCannotRunSaysSoFirst(t *testing.T) {
	r := startForPosts(t)
	v, asker := r.signIn(), r.Agent(t, "asker")
	first, second := r.create("posts", `{"title": "First"}`), r.create("posts", `{"title": "Second"}`)
	single := "/approvals/" + asker.Refused(t, "approval_required", "POST", posts, `{"status": "publish"}`).Text("data.approval.id")
	edit := r.hold("POST", posts+"/{own_draft_post}", `{"status": "publish"}`)
	set := "/approvals/" + mcptest.Connect(t, asker).Allowed(t, "post-update_many", `{"updates": [{"id": `+first+`, "status": "publish"}, {"id": `+second+`, "status": "publish"}]}`).Text("approval.id")
	for _, path := range []string{single, edit, set} {
		v.get(path).is(200).lacks(`id="obstacle"`)
	}

	r.Site.Exec(t, r.Site.Expand("UPDATE wp_posts SET post_content = 'Changed' WHERE ID IN ({own_draft_post}, "+second+")"))
	before := r.Site.Fingerprint(t)
	v.get(edit).is(200, "This call can no longer run.", "has been changed since the preview")
	testkit.Equal(t, "the stopped changes", len(v.get(set).is(200, "1 change below cannot run").find(`(This change can no longer run)`)), 1)

	v.post("/agents/asker/suspend").is(http.StatusSeeOther)
	v.get(single).is(200, "This call cannot run now.", "suspended")
	v.post("/agents/asker/resume").is(http.StatusSeeOther)
	v.get(single).is(200).lacks(`id="obstacle"`)

	_, err := r.State.Store.RevokeToken(t.Context(), asker.TokenID, time.Now())
	testkit.Must(t, err)
	for _, path := range []string{single, set} {
		v.get(path).is(200, "This call can no longer run.", "revoked", `class="badge pending"`)
	}
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
}

func TestTitlesAndTextsReadAsWritten(t *testing.T) {
	r := startForPosts(t)
	const title = "👩\u200d💻 Donau\u00addampfer می\u200cخواهم"
	v, path := r.signIn(), r.hold("POST", posts, `{"status": "publish", "title": "`+title+` &amp; Go", "content": "One\r\n\r\nTwo"}`)
	v.get(path).is(200, "<bdi>&#34;"+title+" &amp; Go&#34;</bdi>", title+" &amp; Go</h2>").lacks(`\u`, `\r`, "Invisible")
	v.get("/").is(200, title+" &amp; Go")
}

func TestAPersonSeesOnlyTheNamesAndImagesThatWordPressShowsThem(t *testing.T) {
	r := start(t, "")
	r.Reconfigure(t, gatewaytest.Config{Site: "sign_in: true", Agents: postAgents})
	imageID, address := r.addImage(landscape(t))
	secret := r.create("posts", `{"title": "Merger", "status": "private"}`)
	r.Site.Exec(t, "UPDATE wp_posts SET post_parent = ? WHERE ID = ?", secret, imageID)
	author := r.Site.Rows(t, "SELECT ID FROM wp_users WHERE user_login = 'contributor'")[0][0]
	draft := r.create("posts", `{"title": "Mine", "author": `+author+`, "featured_media": `+imageID+`}`)
	path := "/console" + r.hold("POST", posts+"/"+draft, `{"status": "publish"}`)
	r.hold("POST", posts+"/"+draft, `{"status": "publish", "slug": "mine"}`)
	folder := address[:strings.LastIndex(address, "/")]
	for login, sees := range map[string]bool{"editor": true, "contributor": false} {
		person := r.SignIn(t, login)
		reply := person.Get(t, path)
		p := page{t, login, reply.Status, reply.Header, string(reply.Body)}.is(200, ">Mine</h2>")
		testkit.Equal(t, login+" sees the image", strings.Contains(p.html, "valley"), sees)
		testkit.Equal(t, login+" may load it", strings.Contains(p.header.Get("Content-Security-Policy"), folder), sees)
		testkit.Equal(t, login+" is told that they cannot publish", strings.Contains(p.html, `id="lacks"`), !sees)
		testkit.Equal(t, login+" is offered Accept", !strings.Contains(p.html, `form="acceptance" disabled`), sees)
		list := string(person.Get(t, "/console/?all").Body)
		testkit.Equal(t, login+" has the call ticked", strings.Count(list, " checked>"), map[bool]int{true: 2}[sees])
		testkit.Equal(t, login+" is told so in the list", strings.Contains(list, "Someone else has to decide"), !sees)
	}
}

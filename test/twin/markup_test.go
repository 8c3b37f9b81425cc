package twin

import (
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
)

func TestMarkupThatKsesWouldRemoveNeedsUnfilteredHTML(t *testing.T) {
	b := openBench(t, gatewaytest.Config{})
	filtered := b.holding(t, slices.DeleteFunc(slices.Clone(everything), func(c string) bool { return c == "unfiltered_html" })...)
	unfiltered := b.holding(t, everything...)
	const script = `"<script>alert(1)</script>"`

	// Each call changes a stored object, so that making it twice sends its fields back as stored.
	for _, line := range []string{
		`POST /wp/v2/posts/{own_draft_post} {"title":$}`,
		`POST /wp/v2/posts/{own_draft_post} {"content":$}`,
		`POST /wp/v2/posts/{own_draft_post} {"excerpt":$}`,
		`POST /wp/v2/posts/{own_publish_post} {"title":{"raw":$}}`,
		`POST /wp/v2/posts/{own_publish_post} {"content":{"raw":$}}`,
		`POST /wp/v2/posts/{own_publish_post} {"excerpt":{"raw":$}}`,
		`POST /wp/v2/posts/{own_private_post} {"content":"<!-- wp:search {\"label\":\"\\u003cscript\\u003e\"} /-->"}`,
		`POST /wp/v2/posts/{own_private_post} {"meta":{"footnotes":"[{\"id\":\"a\",\"content\":\"<script>1</script>\"}]"}}`,
		`POST /wp/v2/pages/{own_draft_page}/autosaves {"content":$}`,
		`POST /wp/v2/comments/{own_on_others_publish_comment} {"content":$}`,
		`POST /wp/v2/comments/{note_on_own_draft_comment} {"content":{"raw":$}}`,
		`POST /wp/v2/media/{own_loose_media} {"caption":$}`,
		`POST /wp/v2/media/{own_loose_media} {"description":{"raw":$}}`,
		`POST /wp/v2/blocks/{own_publish_block} {"content":$}`,
		`POST /wp/v2/menu-items/{own_publish_item} {"title":$}`,
		`POST /wp/v2/templates/{theme}//seeded {"content":$}`,
		`POST /wp/v2/widgets/text-2 {"instance":{"raw":{"title":"Side","text":$,"filter":false}}}`,
		`POST /batch/v1 {"requests":[{"path":"/wp/v2/pages/{own_pending_page}","body":{"content":$}}]}`,
	} {
		line = strings.ReplaceAll(line, "$", script)
		t.Run(line, func(t *testing.T) {
			if reply := filtered.lacks(t, "unfiltered_html", line); !strings.Contains(reply.Text("message"), "<script>") {
				t.Errorf("%v does not name the construct", reply)
			}
			unfiltered.allowed(t, line)
			filtered.allowed(t, line)
			filtered.lacks(t, "unfiltered_html", strings.NewReplacer("script>", "iframe>", "u003cscript", "u003ciframe").Replace(line))
		})
	}

	for _, line := range []string{
		`POST /wp/v2/posts {"content":` + script + `}`,
		`POST /wp/v2/posts/{others_publish_post}/autosaves {"content":` + script + `}`,
		`POST /wp/v2/comments {"post":{own_publish_post},"content":"<img src=x>"}`,
		`POST /wp/v2/global-styles/{styles} {"styles":{"css":"a{color:red}"}}`,
		`POST /wp/v2/media?caption=%3Cscript%3E @new.txt`,
		`POST /wp/v2/media @new.html`, `POST /wp/v2/media @new.svg`, `POST /wp/v2/media @new.js`,
	} {
		filtered.lacks(t, "unfiltered_html", line)
	}

	// A widget's text is an edit of the stored one, as long as its other settings stay.
	const widget = `POST /wp/v2/widgets/text-2 {"instance":{"raw":{"title":"Other","text":"More <script>alert(1)</script>","filter":false}}}`
	filtered.allowed(t, widget)
	filtered.lacks(t, "unfiltered_html", strings.Replace(widget, "false", "true", 1))

	const harmless = "<p>1 < 2 &amp; &eacute; & 🙂<br></p>"
	filtered.allowed(t, `POST /wp/v2/posts/{own_pending_post} {"content":"`+harmless+`"}`)
	b.stores(t, harmless, "SELECT post_content FROM wp_posts WHERE ID = {own_pending_post}")
}

func TestAPhotosMetadataIsNoWayToStoreMarkupInItsTitle(t *testing.T) {
	b := openBench(t, gatewaytest.Config{})
	const headline = `<div style="position:fixed">Hi</div>`
	photo := b.PHP(t, `imagejpeg(imagecreatetruecolor(2, 2), $file = tempnam(sys_get_temp_dir(), 'photo'));
		$text = stream_get_contents(STDIN);
		echo iptcembed("\x1c\x02\x69" . pack('n', strlen($text)) . $text, $file);
		unlink($file);`, []byte(headline))
	for want, capabilities := range map[string][]string{"photo": {"upload_files"}, headline: {"upload_files", "unfiltered_html"}} {
		reply := b.holding(t, capabilities...).agent.Allowed(t, "POST", "/wp-json/wp/v2/media", string(photo),
			"Content-Type", "image/jpeg", "Content-Disposition", "attachment; filename=photo.jpg")
		if got := reply.Text("title.raw"); got != want {
			t.Errorf("with %s the title is %q", capabilities, got)
		}
	}
}

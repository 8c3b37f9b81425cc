// Package clients tests the gateway from where its clients stand: real client
// libraries and curl, the links and headers of replies, and uploads.
package clients

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	agents = `writer:
  user: administrator
  grant: [edit_posts, delete_posts, upload_files]
  unattended: ["DELETE /wp/v2/posts/{id}?force"]
designer: {user: administrator, grant: [edit_posts, upload_files, unfiltered_html]}
person: {user: administrator, auth_source: user}`

	posts = "/wp-json/wp/v2/posts"
	media = "/wp-json/wp/v2/media"
)

var nextPage = regexp.MustCompile(`<([^>]+)>; rel="next"`)

// picture returns a PNG of noise, too small for WordPress to resize.
func picture(t testing.TB) string {
	t.Helper()
	noise := image.NewNRGBA(image.Rect(0, 0, 64, 64))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var file bytes.Buffer
	if err := png.Encode(&file, noise); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// stored returns an attachment's file as the site serves it.
func stored(t testing.TB, wordpress *wptest.Site, id any) string {
	t.Helper()
	name := cell(t, wordpress, "SELECT meta_value FROM wp_postmeta WHERE meta_key = '_wp_attached_file' AND post_id = ?", id)
	return string(wordpress.Direct(t, "", "GET", "/wp-content/uploads/"+name, "").Body)
}

// cell returns the first value that a query finds, or "".
func cell(t testing.TB, wordpress *wptest.Site, query string, args ...any) string {
	t.Helper()
	if rows := wordpress.Rows(t, query, args...); len(rows) > 0 {
		return rows[0][0]
	}
	return ""
}

// onlyTheGatewayCalled checks the requests that have reached WordPress, and returns them.
func onlyTheGatewayCalled(t *testing.T, agent *gatewaytest.Agent) []wptest.Request {
	t.Helper()
	requests := agent.Gateway.Site.Requests(t)
	if len(requests) == 0 {
		t.Fatal("no request reached WordPress")
	}
	for _, r := range requests {
		if sender := r.Header.Get("User-Agent"); sender != site.UserAgent {
			t.Errorf("%s %s came from %q, not from the gateway", r.Method, r.URI, sender)
		}
		if strings.Contains(fmt.Sprint(r.URI, r.Header, basicPassword(r.Header)), agent.Token) {
			t.Errorf("%s %s carried the agent's token", r.Method, r.URI)
		}
	}
	return requests
}

func basicPassword(header http.Header) string {
	_, password, _ := (&http.Request{Header: header}).BasicAuth()
	return password
}

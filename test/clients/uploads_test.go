package clients

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

const (
	formType = "application/x-www-form-urlencoded"
	boundary = "between-the-parts"
)

// upload is one way to send a file.
type upload struct {
	query, body string
	header      []string
	chunked     bool
}

func raw(disposition, content string, header ...string) upload {
	return upload{body: content, header: append([]string{"Content-Type", "application/octet-stream", "Content-Disposition", disposition}, header...)}
}

func multipart(parts ...string) upload {
	return upload{
		body:   strings.Join(parts, "") + "--" + boundary + "--\r\n",
		header: []string{"Content-Type", "multipart/form-data; boundary=" + boundary},
	}
}

func field(name, value string) string {
	return "--" + boundary + "\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + value + "\r\n"
}

func file(name, content string) string { return field(`file"; filename="`+name, content) }

func (u upload) with(query string) upload { u.query = "?" + query; return u }
func (u upload) inChunks() upload         { u.chunked = true; return u }

func (u upload) send(t *testing.T, agent *gatewaytest.Agent) gatewaytest.Reply {
	t.Helper()
	request := agent.Request(t, "POST", media+u.query, u.body, u.header...)
	if u.chunked {
		request.ContentLength = -1
	}
	reply, err := agent.Send(request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// startUploads starts a gateway, and checks at the end that no upload is left in it.
func startUploads(t *testing.T, top string) *gatewaytest.Gateway {
	t.Helper()
	gateway := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: agents, Top: top})
	// The collector closes forgotten files, which would hide a leak.
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() {
		defer debug.SetGCPercent(percent)
		testkit.Eventually(t, "the spool to be empty", func() bool { return len(spooled(gateway)) == 0 })
	})
	return gateway
}

// spooled lists the uploads that the gateway has on disk, by name or by descriptor.
func spooled(gateway *gatewaytest.Gateway) []string {
	prefix := filepath.Join(filepath.Dir(gateway.ConfigPath), "state", "upload-")
	found, _ := filepath.Glob(prefix + "*")
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, prefix) {
			found = append(found, target)
		}
	}
	return found
}

func TestUploadsAreStoredByteForByte(t *testing.T) {
	gateway := startUploads(t, "")
	agent, image := gateway.Agent(t, "writer"), picture(t)
	for _, c := range []struct {
		name            string
		upload          upload
		fileName, title string
	}{
		{"raw", raw(`attachment; filename="a.png"`, image, "Content-Type", "image/png"), "a.png", "a"},
		{"labelled as a form", raw(`attachment; filename="b.png"`, image, "Content-Type", formType), "b.png", "b"},
		{"fields in the query", raw(`attachment; filename="c.png"`, image).with("title=Caf%C3%A9+%26+co"), "c.png", "Café & co"},
		{"unquoted name", raw(`attachment; filename=my photo.png`, image), "my-photo.png", "my-photo"},
		{"name alone", raw(`filename=d.png`, image), "d.png", "d"},
		{"non-ASCII name", raw(`attachment; filename="写真.png"`, image), "写真.png", "写真"},
		{"unquoted non-ASCII name", raw(`attachment; filename=фото.png`, image), "фото.png", "фото"},
		{"encoded name", raw(`attachment; filename*=UTF-8''%E7%8C%AB.png`, image), "猫.png", "猫"},
		{"Content-MD5", raw(`attachment; filename=e.png`, image, "Content-MD5", fmt.Sprintf("%x", md5.Sum([]byte(image)))), "e.png", "e"},
		{"chunked", raw(`attachment; filename=f.png`, image).inChunks(), "f.png", "f"},
		{"file before the fields", multipart(file("g.png", image), field("title", "Before")), "g.png", "Before"},
		{"file after the fields", multipart(field("title", "After"), file("h.png", image)), "h.png", "After"},
		{"multipart, chunked, non-ASCII name", multipart(file("犬.png", image)).with("title=Dog").inChunks(), "犬.png", "Dog"},
	} {
		t.Run(c.name, func(t *testing.T) {
			reply := c.upload.send(t, agent)
			if reply.Status != http.StatusCreated {
				t.Fatal(reply)
			}
			if name, title := filepath.Base(reply.Text("source_url")), reply.Text("title.raw"); name != c.fileName || title != c.title {
				t.Errorf("stored as %q with the title %q, want %q and %q", name, title, c.fileName, c.title)
			}
			if stored(t, gateway.Site, reply.Text("id")) != image {
				t.Error("the stored bytes differ")
			}
		})
	}
}

func TestAWrongContentMD5StoresNothing(t *testing.T) {
	gateway := startUploads(t, "")
	before := gateway.Site.Fingerprint(t)
	for _, u := range []upload{raw("attachment; filename=a.txt", "text"), multipart(file("a.txt", "text"))} {
		u.header = append(u.header, "Content-MD5", strings.Repeat("0", 32))
		if reply := u.send(t, gateway.Agent(t, "writer")); reply.Text("code") != "rest_upload_hash_mismatch" || gateway.Site.Fingerprint(t) != before {
			t.Errorf("%v, want rest_upload_hash_mismatch and no change", reply)
		}
	}
}

func TestAFileThatSpellsParametersIsOnlyAFile(t *testing.T) {
	gateway := startUploads(t, "")
	site, agent := gateway.Site, gateway.Agent(t, "writer")
	form := site.Expand("rest_route=/wp/v2/posts/{others_draft_post}&_method=PUT&status=publish&title=Smuggled&post={others_publish_post}&author=2")
	parts := strings.ReplaceAll(field("title", "Smuggled"), boundary, "inner") + "--inner--\r\n"
	const others = "SELECT * FROM wp_posts WHERE post_type <> 'attachment' ORDER BY ID"
	before := site.Rows(t, others)
	for _, c := range []struct {
		content string
		upload  upload
	}{
		{form, raw("attachment; filename=notes.txt", form, "Content-Type", formType)},
		{form, multipart(file("notes.txt", form))},
		{form, raw("attachment; filename=notes.txt", form, "Content-Type", "application/json")},
		{parts, multipart(file("notes.txt", parts))},
	} {
		reply := c.upload.send(t, agent)
		if reply.Status != http.StatusCreated {
			t.Fatal(reply)
		}
		if !strings.HasPrefix(reply.Text("title.raw"), "notes") || reply.Get("post") != nil || reply.Text("author") != fmt.Sprint(site.Users["administrator"].ID) {
			t.Errorf("the file's bytes became parameters: %v", reply)
		}
		if got := stored(t, site, reply.Text("id")); got != c.content {
			t.Errorf("stored %q, want %q", got, c.content)
		}
	}
	if !slices.EqualFunc(before, site.Rows(t, others), slices.Equal) {
		t.Error("a post changed")
	}
}

func TestHTMLSVGAndScriptUploadsNeedUnfilteredHTML(t *testing.T) {
	gateway := startUploads(t, "")
	// As the plugins do that let a site take SVG.
	gateway.Site.Plugin(t, "svg", `add_filter('upload_mimes', fn(array $types): array => $types + ['svg' => 'image/svg+xml']);`)
	writer, designer := gateway.Agent(t, "writer"), gateway.Agent(t, "designer")
	const page = "<!DOCTYPE html><html><body><script>alert(1)</script></body></html>"
	for name, content := range map[string]string{
		"page.html": page, "PAGE.HTM": page,
		"logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>`,
		"app.js":   "#!/usr/bin/env node\nalert(1);\n",
	} {
		for _, u := range []upload{raw("attachment; filename="+name, content, "Content-Type", "image/png"), multipart(file(name, content))} {
			reply := writer.Refused(t, enforce.CapabilityNotPermitted, "POST", media, u.body, u.header...)
			if reply.Text("data.required_capability") != "unfiltered_html" || !strings.Contains(reply.Text("message"), name) {
				t.Errorf("%s: %v, want the file and unfiltered_html named", name, reply)
			}
		}
		reply := multipart(file(name, content)).send(t, designer)
		if reply.Status != http.StatusCreated || stored(t, gateway.Site, reply.Text("id")) != content {
			t.Errorf("%s with unfiltered_html: %v", name, reply)
		}
	}
}

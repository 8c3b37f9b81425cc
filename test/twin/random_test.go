package twin

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// random draws trials from fixed seeds, so that they are the same on each run and can run side by side.
func (s *seeded) random(count int) []trial {
	generator := rapid.Custom(func(t *rapid.T) trial {
		draw := oneOf(t, s.drawRead, s.drawList, s.drawWrite, s.drawWrite, s.drawComment, s.drawBatch)
		return trial{drawSubject(t), draw(t)}
	})
	trials := make([]trial, count)
	for i := range trials {
		trials[i] = generator.Example(i)
	}
	return trials
}

// oneOf draws evenly. rapid.SampledFrom favours the first few.
func oneOf[T any](t *rapid.T, choices ...T) T {
	n := 0
	for range 12 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return choices[n%len(choices)]
}

// someOf takes up to most of the groups, and one choice from each.
func someOf(t *rapid.T, most int, groups ...[]string) []string {
	var taken []string
	for range most {
		group := oneOf(t, groups...)
		if !slices.ContainsFunc(taken, func(choice string) bool { return slices.Contains(group, choice) }) {
			taken = append(taken, oneOf(t, group...))
		}
	}
	return taken
}

func drawSubject(t *rapid.T) subject {
	held, lacking := []string{"read"}, "everything but"
	for _, capability := range everything[1:] {
		if oneOf(t, true, true, false) {
			held = append(held, capability)
		} else {
			lacking += " " + capability
		}
	}
	return on(oneOf(t, "administrator", "administrator", "administrator", "editor", "author"), lacking, held)
}

var collections = map[string]string{
	"post": "posts", "page": "pages", "book": "books", "memo": "memos", "notice": "notices", "block": "blocks",
	"media": "media", "comment": "comments", "user": "users",
}

func (s *seeded) drawObject(t *rapid.T, kinds ...string) string {
	kind := oneOf(t, kinds...)
	return "/wp/v2/" + collections[kind] + "/" + oneOf(t, s.named(kind)...)
}

var views = [][]string{
	{"context=edit", "context=embed"}, {"_embed", "_embed=author,up,replies,wp:featuredmedia"}, {"_envelope"},
	{"_fields=id", "_fields=title,content.rendered,name", "_fields=_links,_embedded", "_fields=excerpt,password,author_email,email"},
}

func (s *seeded) drawRead(t *rapid.T) call {
	object := s.drawObject(t, "post", "post", "page", "book", "memo", "notice", "block", "media", "comment", "user")
	method, query := oneOf(t, "GET", "GET", "GET", "HEAD", "OPTIONS"), someOf(t, 2, views...)
	if method == "HEAD" { // an envelope would put its verdict in a body that is not sent
		query = slices.DeleteFunc(query, func(view string) bool { return view == "_envelope" })
	}
	return call{method: method, target: object + "?" + strings.Join(query, "&")}
}

func (s *seeded) drawList(t *rapid.T) call {
	filters := [][]string{
		{"status=any", "status=draft", "status=private", "status=future,trash", "status=hold", "status=all"},
		{"search=others", "search=own_"}, {"author={others_user}", "author_exclude={others_user}"}, {"page=2&per_page=3", "order=asc"},
	}
	kind := oneOf(t, "post", "post", "page", "book", "notice", "block", "media", "comment", "user")
	return call{method: "GET", target: "/wp/v2/" + collections[kind] + "?" + strings.Join(slices.Concat(someOf(t, 2, filters...), someOf(t, 1, views...)), "&")}
}

func drawFields(t *rapid.T) string {
	return "{" + strings.Join(someOf(t, 3,
		[]string{`"title":"Drawn"`, `"title":{"raw":"Drawn"}`}, []string{`"content":"<p>Drawn</p>"`},
		[]string{`"status":"draft"`, `"status":"pending"`, `"status":"publish"`, `"status":"private"`, `"status":"future"`},
		[]string{`"date":"2001-01-01T00:00:00"`, `"date_gmt":"2091-01-01T00:00:00"`},
		[]string{`"author":{own_user}`, `"author":{others_user}`, `"author":"{authors_user}"`},
		[]string{`"sticky":true`, `"sticky":"0"`, `"password":"secret"`},
		[]string{`"tags":[{tag}]`, `"genres":[{genre}]`, `"categories":[]`},
	), ",") + "}"
}

func (s *seeded) drawWrite(t *rapid.T) call {
	object := s.drawObject(t, "post", "post", "post", "page", "book", "memo", "notice", "block", "media")
	collection := object[:strings.LastIndexByte(object, '/')]
	return oneOf(t,
		call{method: oneOf(t, "POST", "PUT", "PATCH"), target: object, body: drawFields(t)},
		call{method: "POST", target: object + "?_embed", body: drawFields(t)},
		call{method: "POST", target: collection, body: drawFields(t)},
		call{method: "POST", target: object + "/autosaves", body: drawFields(t)},
		call{method: "DELETE", target: object + oneOf(t, "", "?force=true")},
	)
}

func (s *seeded) drawComment(t *rapid.T) call {
	fields := someOf(t, 1,
		[]string{`"status":"approved"`, `"status":"hold"`}, []string{`"author":{own_user}`, `"author":{others_user}`},
		[]string{`"author_name":"Guest","author_email":"guest@example.org"`}, []string{`"parent":0`})
	if oneOf(t, true, false) {
		return call{method: "POST", target: s.drawObject(t, "comment"), body: `{"content":"Drawn",` + fields[0] + "}"}
	}
	return call{method: "POST", target: "/wp/v2/comments", body: fmt.Sprintf(`{"content":"Drawn","post":%s,%s}`, oneOf(t, s.named("post")...), fields[0])}
}

// drawBatch acts twice on one post, so that the second item depends on the first.
func (s *seeded) drawBatch(t *rapid.T) call {
	object := s.drawObject(t, "post", "post", "page")
	update := func() string { return fmt.Sprintf(`{"path":%q,"body":%s}`, object, drawFields(t)) }
	second := oneOf(t, update(), update(), fmt.Sprintf(`{"method":"DELETE","path":%q}`, object))
	return call{method: "POST", target: "/batch/v1", body: `{"requests":[` + update() + "," + second + "]}"}
}

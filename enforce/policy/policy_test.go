package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

func TestAMistakeIsPointedAt(t *testing.T) {
	for source, want := range map[string]string{
		"true && aftr.status == 'a'":          `at column 9 of the expression (true && ▸aftr.status == 'a'): nothing is named "aftr"; did you mean "after"?`,
		"call.metod == 'GET'":                 `call has no field "metod"; did you mean "method"?`,
		"after.status == publish":             "put quotes around a text",
		"after.title.startswith('a')":         `did you mean "startsWith"?`,
		"after.status == 5":                   "== cannot be applied to the types (string, int)",
		"'12' in after.ancestors":             "in cannot be applied to the types (string, list(int))",
		"before != after":                     "whole objects",
		"after.status = 'a'":                  "column 14 of the expression (after.status ▸= 'a'): write == in place of =",
		"true and false":                      "write && in place of and",
		"'News' in after.categories":          "categories holds ids",
		"after.tags != ['5']":                 "tags holds ids",
		"call.method in ['PUT', 'delete']":    `write "DELETE"`,
		"after.author":                        "true or false",
		"after.title":                         "gives a value of the type string",
		"now.getHours('Europe/Berln') < 9":    `no time zone is named "Europe/Berln"`,
		"after.title.matches('(')":            "column 21",
		"changed.exists(1, true)":             "simple name",
		strings.Repeat("true || ", MaxLength): "keep it within 4096",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: the error is %v, and lacks %s", source, err, want)
		}
	}
}

func object(fields map[string]change.Value) *change.Object {
	return change.NewObject(func(name string) change.Value { return fields[name] })
}

func value(v any) change.Value { return change.Value{JSON: rawjson.Encode(v)} }

func TestAnExpressionNeedsOnlyWhatItsAnswerDependsOn(t *testing.T) {
	long := strings.Repeat(`<p>Some <a href="https://example.com/a">words</a></p>`, 20_000)
	c := change.Change{
		Before: object(map[string]change.Value{"status": value("draft"), "slug": value("a"), "date": value("b"), "event-type": value([]int{1})}),
		After: object(map[string]change.Value{
			"status": value("publish"), "slug": value("a"), "date": {Unknown: "no clock"}, "content": value(long), "many": value(make([]int, 2000)),
			"parent": {Unknown: "not yet", LookUp: func() {}},
		}),
		Touched: []string{"content", "date", "slug", "status"}, Sent: wprest.Params{"content": rawjson.Quote(long)},
	}
	call := Call{Method: "POST", Params: wprest.Texts("a", "1"), Now: time.Date(2030, 7, 1, 7, 0, 0, 0, time.UTC)}
	for source, want := range map[string]string{
		"after.date == '' && false":                          "false",
		"after.parent == 1 && call.write":                    "false",
		"after.parent == 1 || call.params.a == '1'":          "true",
		"after.parent == 1":                                  "look-up",
		"!(after.date == '')":                                "after.date is unknown: no clock",
		"has(after.date)":                                    "no clock",
		"has(after.sticky) || 'sticky' in after":             "false",
		"1 in before['event-type']":                          "true",
		"!after.sticky":                                      "which this object lacks",
		"'slug' in changed || 'author' in changed":           "false",
		"changed.exists(f, f in ['slug', 'author'])":         "false",
		"changed.exists(f, f == 'status')":                   "true",
		"changed.all(f, f != 'slug')":                        "true",
		"changed.filter(f, f.startsWith('s')) == ['status']": "true",
		"changed.all(f, f != 'date')":                        `whether "date" changes is unknown`,
		"size(changed) == 2":                                 "no clock",
		"timestamp(before.date) < now":                       `it fails with "invalid RFC 3339 timestamp"`,
		"{'c': true}[before.slug]":                           `it fails with "no such key"`,
		"call.params.b == 1":                                 `it fails with "no such key: b"`,
		"after.many":                                         "neither true nor false",
		"now.getHours('Europe/Berlin') == 9":                 "true",
		"call.tool == '' && call.capabilities == []":         "true",

		"['casino', 'poker'].exists(word, after.content.lowerAscii().contains(word)) || after.content.matches('(?i)lottery')": "false",
		"new_link_hosts == ['example.com'] && link_hosts(after.content) == new_link_hosts":                                    "true",
		"after.many.all(a, after.many.all(b, a == b))":                                                                        "too much work",
	} {
		condition, err := Compile(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		outcome := condition.Evaluate(call, func() []change.Change { return []change.Change{c} })
		got := fmt.Sprint(outcome.Applies)
		if outcome.LookUps != nil {
			got = "look-up"
		} else if outcome.Doubt != "" {
			got = outcome.Doubt
		}
		if isBool := want == "true" || want == "false"; isBool && got != want || !strings.Contains(got, want) {
			t.Errorf("%s gives %q, not %q", source, got, want)
		}
	}
}

var linked = map[string]string{
	`<a href="/about">a</a> <a href="#top">b</a> <a href="mailto:a@b.example">c</a> 1//2 // a.b`:         "",
	`<svg xmlns="http://www.w3.org/2000/svg"></svg><!-- wp:image {"id":3,"linkDestination":"none"} /-->`: "",
	`<A HREF=HTTPS://B.Example.:443/x>`:                                                     "b.example",
	`<a href="//b.example">`:                                                                "b.example",
	`<a href=" /\b.example">`:                                                               "b.example",
	`<a href="http:b.example">`:                                                             "b.example",
	"<a href='ht\ttps&colon;&#x2f;/b&period;ex%61mple'>":                                    "b.example",
	`<a href="https://a.example@b.example/">`:                                               "b.example",
	`<a href="https://b.example\@a.example/">`:                                              "b.example",
	`<a href="javascript:go()">`:                                                            "javascript:",
	`<a href="a b:https://b.example">`:                                                      "?",
	`<img srcset="/a.png 1x,//b.example/a.png 2x">`:                                         "b.example",
	`<p style="background:url( '//b.example/a' )">`:                                         "b.example",
	`<p style="background:url(\2f\2f b.example)">`:                                          "?",
	`<noscript><a href="http:b.example"></a></noscript>`:                                    "b.example",
	`<textarea><a title="</textarea><a href='\\b.example'>">`:                               "b.example",
	`<a href="//b.example/`:                                                                 "b.example",
	"<p>See (https://a.example).</p>\nhttps://b.example/watch?v=1\n":                        "a.example b.example",
	`Visit www.b.example, or [embed]https://a.example[/embed]`:                              "a.example www.b.example",
	`[audio a="<b>" SRC='b.example'] [video mp4=c.example/a.mp4 poster="/a.png"]`:           "b.example c.example",
	`[embed width="1.5"] b.example/a [/embed] [button url="c.example" label="a.b"] [1] a.b`: "b.example c.example",
	`[video src="\x62\x2eexample"]`:                                                         "?",
	`[video src="//b.example/a.mp4"]`:                                                       "b.example",
	`<!-- wp:embed {"url":"https:\/\/\u0062.example\/x"} /-->`:                              "b.example",
	`<!-- wp:social-link {"url":"b.example/me"} /-->`:                                       "b.example",
	`<!-- wp:rss {"a":"-->","feedURL":"\u002f\u002fb.example"} /-->`:                        "b.example",
	`<!-- wp:x {"text":"\u003ca href=\u0022//b.example\u0022\u003e"} -->`:                   "b.example",
}

func TestTheHostsOfLinksAreFoundHoweverTheyAreWritten(t *testing.T) {
	for text, want := range linked {
		found := links{}
		if found.inHTML(text, 0); strings.Join(found.hosts(), " ") != want {
			t.Errorf("%s links to %q, not %q", text, found.hosts(), want)
		}
	}
}

func FuzzALinkIsFoundWhateverFollowsIt(f *testing.F) {
	for text := range linked {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found := links{}
		if found.inHTML(`<a href="//first.example">`+text, 0); found["//first.example"] != "first.example" {
			t.Errorf("the links are %q", found)
		}
	})
}

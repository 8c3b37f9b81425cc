package rawjson

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var sampleLists = []string{
	`[{"id":9,"t":{"r":"a\/b","p":false},"tags":[],"l":{"s":[{"href":"x"}]}},{"id":10,"t":{"r":"a\/\u00e9\"","p":true},"tags":[1,2],"l":{"s":[{"href":"xy"}]}},` +
		`{"id":1,"t":{"r":"","p":null},"tags":{"href":-0.5e+3},"l":{"s":[{"href":""}]}},{"id":1,"t":{"r":"","p":null},"tags":{"href":1},"l":{"s":[{"href":"eight or more"}]}}]`,
	` [ { "a" : 1 } , { "a" : 12 } , { } , 1 , [{"href":1}] , [{"href":22}] , {"\u0061":[]} , {"\u0061":{}} ] `,
	`[{"a":"\\\\\u00e9\"\\u\n\/abcdefg\\"},{"a":"\\\\\u00e9\"\\u\n\/abcdefg\\"}]`,
	`{"href":"a","b":[{"href":{"href":[true]}}]}`, `"text"`, `0`,
}

var spare Outline

// agreesWithTheLongWay compares Check with the library, and its outline with a walk through the text.
func agreesWithTheLongWay(t *testing.T, text []byte) {
	outline, valid := Check(text, Watched{"href"}, &spare)
	if want := jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); valid != want {
		t.Fatalf("%q: valid is %t", text, valid)
	}
	if outline == nil {
		return
	}
	rows := Rows(text)
	if members := Members(text); members != nil {
		rows = []Row{{Value: text, Members: members}}
	}
	isSame := func(a, b Row) bool { return bytes.Equal(a.Value, b.Value) && reflect.DeepEqual(a.Members, b.Members) }
	if got := outline.Rows(); !slices.EqualFunc(got, rows, isSame) {
		t.Fatalf("%s has the rows %v", text, got)
	}
	var got, want []string
	for _, m := range outline.Marks() {
		if start, end := m.Span(); string(m.Name(text)) == "href" {
			got = append(got, fmt.Sprintf("%b %s", m.Path, text[start:end]))
		}
	}
	var walk func(v jsontext.Value, path Path)
	walk = func(v jsontext.Value, path Path) {
		for element := range Elements(v) {
			walk(element, path.InArray())
		}
		for name, value := range All(v) {
			if string(name) == "href" {
				want = append(want, fmt.Sprintf("%b %s", path.InObject(), []byte(value)))
			}
			walk(value, path.InObject())
		}
	}
	walk(text, Top)
	if hasEscapedLetter := bytes.Contains(text, []byte(`\u006`)) || bytes.Contains(text, []byte(`\u007`)); !slices.Equal(got, want) && !hasEscapedLetter {
		t.Fatalf("%s has the marks %q, want %q", text, got, want)
	}
}

func FuzzCheckAgreesWithTheLongWay(f *testing.F) {
	for _, seed := range sampleLists {
		f.Add([]byte(seed))
	}
	f.Fuzz(agreesWithTheLongWay)
}

func TestCheckAgreesWithTheLongWayAfterAnyChangeOfOneByte(t *testing.T) {
	for _, sample := range sampleLists {
		for at := range len(sample) {
			agreesWithTheLongWay(t, []byte(sample[:at]))
			for _, other := range append(strings.Split("\"\\,:{}[]0 e-.u\n\x1f\x00\xa2", ""), "") {
				agreesWithTheLongWay(t, []byte(sample[:at]+other+sample[at+1:]))
				agreesWithTheLongWay(t, []byte(sample[:at]+other+sample[at:]))
			}
		}
	}
}

func TestATextPastTheLimitsIsCheckedButHasNoOutline(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"[" + strings.Repeat(`{"a":1},`, maxMarks) + "1]",
		`{"a":{` + strings.Repeat(`"b":1,`, maxMarks) + `"b":1}}`,
	} {
		if outline, valid := Check([]byte(text), nil, nil); outline != nil || !valid {
			t.Errorf("%.20s: valid is %t, and it has an outline: %t", text, valid, outline != nil)
		}
		if _, valid := Check([]byte(text[:len(text)-1]), nil, nil); valid {
			t.Errorf("%.20s is valid without its end", text)
		}
	}
}

func TestASpareKeepsNoEarlierTextInMemory(t *testing.T) {
	spare, _ := Check([]byte(`[{"a":1},{"a":2},{"a":3}]`), nil, nil)
	spare.Rows()
	outline, _ := Check([]byte(`[]`), nil, spare)
	for _, member := range outline.room[:cap(outline.room)] {
		if member.Value != nil {
			t.Errorf("it still points at %s", member.Value)
		}
	}
}

package rawjson

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// These tests hold each hand-written scanner to the library's answer.

const post = `{"id":4,"date":"2026-01-02T03:04:05","link":"https:\/\/example.com\/a-post\/","title":{"rendered":"Caf\u00e9 \"Zürich\""},` +
	`"content":{"rendered":"<p class=\"x\">Some words, and some more words.<\/p>\n","protected":false},"sticky":true,"x":null,"n":[-0.5e+10,0],` +
	`"_links":{"self":[{"href":"https:\/\/example.com\/wp-json\/wp\/v2\/posts\/4","targetHints":{"allow":["GET","POST"]}}]}}`

func libraryValid(input []byte) bool {
	return jsontext.Value(input).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func FuzzValidAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		post, ``, ` `, `1 1`, `01`, `-`, `1.`, `1e`, `-.5`, `[1,]`, `{"a":1,}`, `{"a"}`, `{1:1}`, `[}`, `nul`, `truex`, `"\ud800"`, `"\u12"`, `"\`,
		"\"\xff\"", "\"12345678\x1f2345678\"", " [\t\r\n] ", "[\v]", `{"a":1,"a":2}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if got, want := Valid(input), libraryValid(input); got != want {
			t.Fatalf("Valid(%q) is %t", input, got)
		}
	})
}

func TestValidAgreesWithTheLibraryOnEachChangeOfOneByte(t *testing.T) {
	check := func(input []byte) {
		if got, want := Valid(input), libraryValid(input); got != want {
			t.Fatalf("Valid(%.400q) is %t", input, got)
		}
	}
	for at := range len(post) {
		input := []byte(post)
		check(input[:at])
		for c := range 256 {
			input[at] = byte(c)
			check(input)
		}
	}
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		check([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
	}
}

func FuzzTextAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range [][2]string{{"", ""}, {`a\/b`, `\/`}, {`\\/`, `\"`}, {`\/\u00e9`, "é"}, {"\xc3", "\xa9"}, {"\x7f<", "\n"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		want, _ := jsontext.AppendQuote([]byte("x"), first+second)
		if got := AppendQuote([]byte("x"), first, second); !bytes.Equal(got, want) {
			t.Fatalf("quoted as %s, want %s", got, want)
		}
		quoted := []byte(`"` + first + second + `"`)
		if want, err := jsontext.AppendUnquote(nil, quoted); err == nil && String(quoted) != string(want) {
			t.Fatalf("%s read as %q", quoted, String(quoted))
		}
	})
}

func FuzzRowsAndCutAgreeWithMembers(f *testing.F) {
	for _, seed := range []string{"[" + post + "]", ` [ 1 , { } , { "\u0061" : [ ] , "a" : 2 } , [{}] ] `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if !Valid(input) {
			return
		}
		rows, elements := Rows(input), slices.Collect(Elements(input))
		if len(rows) != len(elements) {
			t.Fatalf("%d rows of %d elements", len(rows), len(elements))
		}
		for i, row := range rows {
			if !bytes.Equal(row.Value, elements[i]) || !bytes.Equal(row.Members.Value(), Members(elements[i]).Value()) {
				t.Fatalf("row %d is %s", i, row.Value)
			}
			for _, member := range row.Members {
				before, value, after := Cut(row.Value, member.Name)
				if !bytes.Equal(value, row.Members.Get(member.Name)) || !bytes.Equal(slices.Concat(before, value, after), row.Value) {
					t.Fatalf("%q cuts into %s, %s and %s", member.Name, before, value, after)
				}
			}
		}
	})
}

func BenchmarkValid(b *testing.B) {
	input := []byte("[" + strings.Repeat(post+",", 99) + post + "]")
	for name, valid := range map[string]func([]byte) bool{"ours": Valid, "library": libraryValid} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				valid(input)
			}
		})
	}
}

package rawjson

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzTextAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{"", `a\/b\/`, `\\/\"`, `\/\u00e9é`, "\xc3", "\x7f<\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, _ := jsontext.AppendQuote([]byte("x"), text)
		if got := AppendQuote([]byte("x"), text); !bytes.Equal(got, want) {
			t.Fatalf("quoted as %s, want %s", got, want)
		}
		quoted := []byte(`"` + text + `"`)
		if want, err := jsontext.AppendUnquote(nil, quoted); err == nil && String(quoted) != string(want) {
			t.Fatalf("%s read as %q", quoted, String(quoted))
		}
	})
}

func FuzzRowsAndCutAgreeWithMembers(f *testing.F) {
	for _, seed := range []string{`[{"id":4,"link":"a\/b\"}","_links":{"self":[{"href":""}]}}]`, ` [ 1 , { } , { "\u0061" : [ ] , "a" : 2 } , [{}] ] `,
		`[{"a":1,"b":2},{"a":3,"b":4},{"a":5},{"a":6,"c":7},{"\\n":8},{"\n":9},{},{"a":1}]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if !jsontext.Value(input).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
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
			var all Object
			for name, value := range All(row.Value) {
				all = append(all, Member{string(name), value})
			}
			if !bytes.Equal(all.Value(), row.Members.Value()) {
				t.Fatalf("all of row %d is %s", i, all.Value())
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

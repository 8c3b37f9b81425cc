package audit

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The fields are filled by reflection, so one that encode has not been taught fails this.
func FuzzARecordIsEncodedAsByTheLibrary(f *testing.F) {
	f.Add(^uint64(0), "text", 7, 0.125, `{"a":1}`)
	f.Add(^uint64(0), "\"\\\n\xff<é\u2028", -1, 1e-9, " {\"\\u0061\" :\n\"\\/\\u00e9\"}")
	for field := range reflect.TypeFor[Record]().NumField() {
		f.Add(uint64(1)<<field, "x", 1, 1e21, "not JSON")
	}
	f.Fuzz(func(t *testing.T, filled uint64, text string, number int, duration float64, parameters string) {
		var r Record
		for described, field := range reflect.ValueOf(&r).Elem().Fields() {
			if filled&(1<<described.Index[0]) == 0 {
				continue
			}
			for _, value := range []any{
				text + described.Name, number + described.Index[0], uint64(1), int64(7), true, duration, []string{text, "read"}, jsontext.Value(parameters),
				&Lacking{Ceiling: []string{text}, User: []string{text, "read"}},
				&Principal{AgentID: text, AuthSource: "source", ActingUserID: int64(number)}, time.Unix(1e9, int64(number)).UTC(),
			} {
				if v := reflect.ValueOf(value); v.Kind() == field.Kind() && v.CanConvert(field.Type()) {
					field.Set(v.Convert(field.Type()))
				}
			}
			if field.IsZero() && field.Kind() != reflect.Int && field.Kind() != reflect.Float64 {
				t.Fatalf("the test has no value for %s", described.Name)
			}
		}
		r = bounded(r)
		want, wantErr := json.Marshal(r, lenient)
		if got, err := encode(&r, nil); err != nil || wantErr != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %s (%v), want %s (%v)", got, err, want, wantErr)
		}
	})
}

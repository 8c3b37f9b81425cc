package wprest_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/wprest"
)

func readBody(t *testing.T, method, contentType, body string, limits wprest.Limits, header ...string) (*wprest.Call, error) {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, "/wp-json/x/y", strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return wprest.Read(r, limits)
}

// As pairs, this would be the long key twenty thousand times over.
func TestALongNameOverALongListIsNotMultiplied(t *testing.T) {
	list := `{"` + strings.Repeat("k", 40_000) + `":[` + strings.Repeat(`"",`, 20_000) + `""]}`
	call, err := readBody(t, "GET", "application/json", `{"a":`+list+`}`, roomy())
	testkit.Must(t, err)
	r, err := call.Request(t.Context(), endpoint, false)
	testkit.Must(t, err)
	if len(r.URL.RawQuery) > 100 || r.ContentLength < int64(len(list)) || call.Params.Query() != "" {
		t.Errorf("a query of %d bytes and a body of %d", len(r.URL.RawQuery), r.ContentLength)
	}
}

func TestABodyOfCountlessSmallValuesIsRefused(t *testing.T) {
	var keys strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&keys, `,"k%d":0`, i)
	}
	for body, named := range map[string]string{
		`{"a":[` + strings.Repeat("0,", 100_000) + `0]}`: "limits.values",
		`[` + strings.Repeat("0,", 10_000) + `0]`:        "10000 parameters",
		`{` + keys.String()[1:] + `}`:                    "10000 parameters",
	} {
		if _, err := readBody(t, "POST", "application/json", body, roomy()); !errors.Is(err, wprest.ErrTooLarge) || !strings.Contains(err.Error(), named) {
			t.Errorf("%.20s…: %v, want %s", body, err, named)
		}
	}
	_, err := readBody(t, "POST", "application/json", `{"a":[`+strings.Repeat("0,", 90_000)+`0]}`, roomy())
	testkit.Must(t, err)
}

func TestJSONSentAsAFormIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, body := range []string{
		`{"password":"hunter2"}`, ` {"password":"hunter2"}`, `'{"password":"hunter2"}'`, `'{password:hunter2}'`,
		`[{"password":"hunter2"}]`, `a=1&{"password":"hunter2%"}`, `x.y[{"password":"hunter2"}`,
	} {
		if _, err := readBody(t, "POST", formType, body, roomy()); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestAnUploadStopsWhereTheSpoolHasNoRoom(t *testing.T) {
	full, limits := errors.New("full"), roomy()
	limits.Spool = func(int) error { return full }
	if _, err := readBody(t, "POST", "image/png", "bytes", limits, "Content-Disposition", "attachment; filename=a.png"); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

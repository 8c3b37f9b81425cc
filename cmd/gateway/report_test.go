package main

import (
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestNoCellOfAReportCanBecomeAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1":                 "'=1+1",
		"+1":                   "'+1",
		"-1":                   "'-1",
		"@SUM(A1)":             "'@SUM(A1)",
		"＝1":                   "\ufeff'＝1",
		"  =1":                 "'  =1",
		"\t=1":                 `\t=1`,
		"a\r\n=1":              `a\r\n=1`,
		`"=1"`:                 `"'""=1"""`,
		`a;=1;";@b`:            `"a;'=1;"";'@b"`,
		"a,=1":                 `"a,=1"`,
		"Spring - 2 + 2 = 4 @": "Spring - 2 + 2 = 4 @",
		"Müller":               "\ufeffMüller",
	} {
		var out strings.Builder
		testkit.Must(t, printCSV(&out, [][]string{{cell}}))
		if out.String() != want+"\n" {
			t.Errorf("%q became %q, want %q", cell, out.String(), want)
		}
	}
}

func TestASpanIncludesAllOfTheTimeThatEndsIt(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Must(t, err)
	now := time.Date(2030, 4, 10, 12, 0, 0, 0, berlin)
	for s, want := range map[span]string{
		{"2030-03-31", "2030-03-31"}:                          "2030-03-30T23:00:00Z 2030-03-31T22:00:00Z", // the clocks change that day
		{"2030-01-31 09:00", "2030-01-31T09:20"}:              "2030-01-31T08:00:00Z 2030-01-31T08:21:00Z",
		{"2030-01-31T09:00:00Z", "2030-01-31T09:00:00Z"}:      "2030-01-31T09:00:00Z 2030-01-31T09:00:01Z",
		{"2030-01-31T09:00-05:00", "2030-02-01T09:00:00.25Z"}: "2030-01-31T14:00:00Z 2030-02-01T09:00:01Z",
		{"7d", "1h"}:                 "2030-04-03T10:00:00Z 2030-04-10T09:00:00Z",
		{"1h", "7d"}:                 "is not later than",
		{"2030-02-30", ""}:           "such as 2030-01-31",
		{"2030-01-01", "31.01.2030"}: "--until: ",
	} {
		start, end, err := s.read(now)
		got := timestamp(start) + " " + timestamp(end)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%v gave %s, want %s", s, got, want)
		}
	}
}

func TestABlankTimeDoesNotMeanAllOfTime(t *testing.T) {
	if start, err := startOfWindow(" "); err == nil {
		t.Errorf("it is read as %v", start)
	}
}

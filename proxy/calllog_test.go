package proxy

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoopOfFailingCallsDoesNotFloodTheProcessLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := limitCallLines(slog.New(slog.NewTextHandler(&out, nil)))
		for range 1000 {
			log.Error("a call failed", "request_id", "R")
			log.Warn("something else")
		}
		time.Sleep(time.Minute)
		log.Error("a call failed", "request_id", "R")
		calls, others := strings.Count(out.String(), "a call failed"), strings.Count(out.String(), "something else")
		if calls != 101 || others != 1000 || !strings.HasSuffix(out.String(), "lines_omitted=900\n") {
			t.Errorf("%d lines about calls and %d others, ending in %q", calls, others, out.String()[out.Len()-80:])
		}
	})
}

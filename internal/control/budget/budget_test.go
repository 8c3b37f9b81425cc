package budget

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
)

func minutes(n int) time.Duration { return time.Duration(n) * time.Minute }

func at(minute int) time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(minutes(minute))
}

func TestTheWindowSlidesAndABatchTakesAllOrNone(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	agent := &config.Agent{Name: "writer", Budgets: []config.Budget{
		{Capability: "publish_posts", Limit: 3, Per: time.Hour},
		{Limit: 6, Per: 24 * time.Hour, Suspend: true},
	}}
	for i, row := range []struct {
		minute     int
		writes     int
		capability string
		wait       int // in minutes
		refusal    string
	}{
		{0, 4, "publish_posts", 60, "can never cover a batch of 4"},
		{0, 1, "publish_posts", 0, ""},
		{10, 2, "publish_posts", 0, ""},
		{20, 1, "publish_posts", 40, `3 writes that use "publish_posts" in 1h is used up`},
		{20, 2, "publish_posts", 50, "has no room for a batch of 2"},
		{20, 1, "edit_posts", 0, ""},
		{60, 1, "publish_posts", 0, ""},
		{61, 1, "publish_posts", 9, "in 1h"},
		{62, 1, "edit_posts", 0, ""},
		{63, 1, "publish_posts", 24*60 - 63, "6 writes in 24h"},
		{24 * 60, 1, "publish_posts", 0, ""},
	} {
		writes := make([]Write, row.writes)
		for j := range writes {
			writes[j] = Write{ID: fmt.Sprint(i, "/", j), Capabilities: []string{row.capability}}
		}
		if err := s.Sweep(t.Context(), at(row.minute)); err != nil {
			t.Fatal(err)
		}
		err := Reserve(t.Context(), s, agent, writes, at(row.minute))
		if err == nil && row.refusal == "" {
			continue
		}
		if e, ok := errors.AsType[*Exhausted](err); !ok || e.RetryAfter != minutes(row.wait) || !strings.Contains(e.Error(), row.refusal) {
			t.Errorf("row %d: got %#v", i, err)
		}
	}
	standings, err := Standings(t.Context(), s, agent, at(24*60+10))
	if got := fmt.Sprint(standings); err != nil || got != "[{publish_posts 3 1h 2 false} { 6 24h 2 true}]" {
		t.Errorf("the standings are %s, %v", got, err)
	}
}

func TestARateSlidesAndRefusalsDoNotCount(t *testing.T) {
	var rates Rates
	for i, row := range []struct {
		agent        string
		minute, wait int
		left         int
	}{{"a", 0, 0, 1}, {"a", 4, 0, 0}, {"a", 6, 4, 0}, {"b", 6, 0, 1}, {"a", 10, 0, 0}, {"a", 11, 3, 0}, {"a", 30, 0, 1}} {
		if left, wait := rates.Take(row.agent, config.RateLimit{Limit: 2, Per: 10 * time.Minute}, at(row.minute)); left != row.left || wait != minutes(row.wait) {
			t.Errorf("row %d: %d left, wait %v", i, left, wait)
		}
	}
}

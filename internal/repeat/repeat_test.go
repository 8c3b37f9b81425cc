package repeat

import (
	"bytes"
	"testing"
	"time"

	"wp-agent-gateway/internal/site"
	"wp-agent-gateway/internal/state"
)

func TestAResultIsKeptForItsStatedTime(t *testing.T) {
	for _, row := range []struct {
		name, key string
		delivered bool
		later     time.Duration
		replayed  bool
	}{
		{"undelivered, soon", "", false, 4 * time.Minute, true},
		{"undelivered, late", "", false, 6 * time.Minute, false},
		{"delivered", "", true, 0, false},
		{"keyed, same day", "k", true, 23 * time.Hour, true},
		{"keyed, next day", "k", true, 25 * time.Hour, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			s, err := state.Open(t.Context(), t.TempDir(), "")
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			now := time.Now()
			repeats := New(s, func() time.Time { return now })
			await := func() *Turn {
				turn, err := repeats.Await(t.Context(), "agent", row.key, "call")
				if err != nil {
					t.Fatal(err)
				}
				turn.Leave()
				return turn
			}
			first := await()
			if err := first.Finish(t.Context(), &Result{Reply: site.Reply{Body: []byte("private")}}, row.delivered); err != nil {
				t.Fatal(err)
			}
			if bytes.Contains(first.row.Sealed, []byte("cHJpdmF0")) {
				t.Error("the result is stored in the clear")
			}
			now = now.Add(row.later)
			if got := await().Earlier; (got != nil) != row.replayed || got != nil && string(got.Reply.Body) != "private" {
				t.Errorf("the repeat got %v", got)
			}
		})
	}
}

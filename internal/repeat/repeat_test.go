package repeat

import (
	"bytes"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/site"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/wprest"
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
			s, err := state.Open(t.Context(), config.State{Dir: t.TempDir()})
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

func TestAFingerprintTellsCallsTokensAndInstallationsApart(t *testing.T) {
	ours, theirs := New(&state.State{FingerprintKey: []byte("a")}, nil), New(&state.State{FingerprintKey: []byte("b")}, nil)
	call := &wprest.Call{Method: "POST", Route: "/x", Params: wprest.Params{"a": []byte(`"1"`)}}
	distinct := map[string]bool{
		ours.Fingerprint(call, nil): true, ours.Fingerprint(call.Clone(), nil): true,
		ours.Fingerprint(call, []string{}):                                true,
		ours.Fingerprint(call.With(wprest.Params{"a": []byte(`1`)}), nil): true,
		theirs.Fingerprint(call, nil):                                     true,
	}
	if len(distinct) != 4 {
		t.Errorf("%d distinct fingerprints, want 4", len(distinct))
	}
}

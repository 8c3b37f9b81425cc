package repeat

import (
	"bytes"
	"errors"
	"strconv"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/wp/site"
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

func openRepeats(t *testing.T) *Repeats {
	s, err := state.Open(t.Context(), config.State{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return New(s, time.Now)
}

func takeTurn(t *testing.T, repeats *Repeats, agent, key string) *Turn {
	t.Helper()
	turn, err := repeats.Await(t.Context(), agent, key, "call")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(turn.Leave)
	return turn
}

func TestAWriteThatLostItsTurnNeitherRunsNorTakesTheOthersResult(t *testing.T) {
	repeats := openRepeats(t)
	overtaken := takeTurn(t, repeats, "agent", "k")
	overtaken.Leave() // as when the database restarts
	other := takeTurn(t, repeats, "agent", "k")
	if err := other.Claim(t.Context(), Result{RequestID: "other"}); err != nil {
		t.Fatal(err)
	}
	other.Leave()
	if overtaken.Claim(t.Context(), Result{RequestID: "overtaken"}) == nil {
		t.Error("both may run")
	}
	if err := overtaken.Finish(t.Context(), nil, true); err != nil {
		t.Fatal(err)
	}
	if got := takeTurn(t, repeats, "agent", "k").Earlier; got == nil || got.RequestID != "other" {
		t.Errorf("a repeat got %v", got)
	}
}

func TestAnAgentHasOnlySoManyWritesUnderWay(t *testing.T) {
	repeats := openRepeats(t)
	repeats.state.Locks.Keeper = nil // spares a descriptor for each
	var last *Turn
	for i := range MostTurns {
		last = takeTurn(t, repeats, "flood", strconv.Itoa(i))
	}
	takeTurn(t, repeats, "other", "k")
	last.Leave()
	last.Leave()
	takeTurn(t, repeats, "flood", "in its place")
	if _, err := repeats.Await(t.Context(), "flood", "one more", "call"); !errors.Is(err, ErrTooMany) {
		t.Errorf("got %v", err)
	}
}

package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

// got stops a test at an error, by way of a panic, so that a query's result can be used in place.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestIdsSortByTheirBytes(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		for _, id := range []string{"a", "B", "_", "0", "b", "Z"} {
			testkit.Must(t, s.PutChange(ctx, Change{ID: id, Agent: "a", ExpiresAt: now.Add(time.Hour), Heading: []byte("h")}, []byte("s"), OnDisk))
		}
		for _, agent := range []string{"", "a"} {
			var order string
			for _, change := range got(s.Changes(ctx, agent, "", "~", now, 10)) {
				order += change.ID
			}
			testkit.Equal(t, "newest first", order, "ba_ZB0")
		}
	})
}

func TestAnyTextCanBeWrittenAndLookedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		for _, text := range []string{"nul\x00end", "bad\xff\xc0end", "half\xed\xa0\x80end", `'; -- \ $1 🙂 end`} {
			testkit.Equal(t, "suspended", got(s.Suspend(ctx, Suspension{Agent: "a", By: text, Reason: text, At: now})), true)
			if reason := got(s.Suspensions(ctx))["a"].Reason; !strings.HasPrefix(reason, text[:3]) || !strings.HasSuffix(reason, "end") {
				t.Errorf("%q came back as %q", text, reason)
			}
			testkit.Equal(t, "resumed", got(s.Resume(ctx, "a")), true)
			testkit.Equal(t, "an approval with that id", got(s.Approval(ctx, text)), nil)
			testkit.Must(t, s.PutResult(ctx, Result{ID: text, Sealed: []byte(text), ExpiresAt: now.Add(time.Hour)}))
			testkit.Equal(t, "the bytes", string(got(s.Result(ctx, text, now)).Sealed), text)
			got(s.AddMessages(ctx, []Message{{Webhook: text, ID: text, Sealed: []byte(text)}}, OutboxBound{Most: 1}))
		}
	})
}

func TestAnApprovalGoesThroughItsLife(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		testkit.Must(t, s.AddHeldChunk(ctx, "x", 0, 1, now, []byte("piece")))
		got(s.AddApproval(ctx, pendingApproval("x", "f", now), []byte("call"), 5<<30, now.Add(48*time.Hour), func(int, int64) error { return nil }))
		pending, size, err := s.PendingLoad(ctx, "a", now)
		testkit.Must(t, err)
		testkit.Equal(t, "the load", fmt.Sprint(pending, size), "1 5368709120")
		testkit.Equal(t, "the upload", string(got(s.HeldChunk(ctx, "x", 0, 1))), "piece")
		testkit.Equal(t, "an outcome", got(s.ApprovalOutcome(ctx, "x")) != nil, false)

		got(s.DecideApproval(ctx, "x", "unknown", "someone", now, now.Add(time.Second), nil))
		testkit.Must(t, s.RenewApproval(ctx, "x", now.Add(time.Minute)))
		testkit.Equal(t, "running until", got(s.Approval(ctx, "x")).RunningUntil.UnixMilli(), now.Add(time.Minute).UnixMilli())
		testkit.Must(t, s.ReopenApproval(ctx, "x"))
		testkit.Equal(t, "pending", len(got(s.PendingApprovals(ctx, now))), 1)

		testkit.Must(t, s.FinishApproval(ctx, "x", "accepted", []byte("done")))
		testkit.Must(t, s.ReplaceHeldCall(ctx, "x", []byte("less")))
		testkit.Must(t, s.DeleteHeldChunks(ctx, "x"))
		testkit.Equal(t, "what is left", fmt.Sprintf("%s %s %s %d", got(s.RecentApprovals(ctx, 5))[0].Status, got(s.HeldCall(ctx, "x")),
			got(s.ApprovalOutcome(ctx, "x")), count(t, s.db, "held_chunks")), "accepted less done 0")
	})
}

func TestARejectionIsFoundByItsAgentAndMeaning(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		for i, status := range []string{"rejected", "rejected", "accepted"} {
			a := pendingApproval(fmt.Sprint(i), fmt.Sprint(i), now)
			a.Meaning = "d"
			got(s.AddApproval(ctx, a, []byte("call"), 4, now.Add(time.Hour), func(int, int64) error { return nil }))
			got(s.DecideApproval(ctx, a.ID, status, "someone", now.Add(time.Duration(i)*time.Second), time.Time{}, nil))
		}
		testkit.Equal(t, "the latest", got(s.Rejections(ctx, "a", "d", time.Time{}))[0].ID, "1")
		testkit.Equal(t, "another meaning's", len(got(s.Rejections(ctx, "a", "e", time.Time{}))), 0)
		testkit.Equal(t, "another agent's", len(got(s.Rejections(ctx, "b", "d", time.Time{}))), 0)
	})
}

func TestAPostponedApprovalLastsLongerAndNeverShorter(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		a := pendingApproval("a", "f", now)
		got(s.AddApproval(ctx, a, []byte("call"), 4, a.ExpiresAt.Add(time.Hour), func(int, int64) error { return nil }))
		later := a.ExpiresAt.Add(48 * time.Hour)
		testkit.Must(t, s.PostponeApproval(ctx, a.ID, []byte("first"), later))
		testkit.Must(t, s.PostponeApproval(ctx, a.ID, []byte("second"), now))
		testkit.Must(t, s.Sweep(ctx, later))
		testkit.Equal(t, "the expiry", got(s.Approval(ctx, a.ID)).ExpiresAt.UnixMilli(), later.UnixMilli())
		testkit.Equal(t, "the cause", string(got(s.ApprovalOutcome(ctx, a.ID))), "second")
	})
}

func TestAMessageIsAddressedRetriedAndExpired(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now, bound := db.open(t), t.Context(), time.Now(), OutboxBound{Most: 2, Expendable: "cheap"}
		for i, kind := range []string{"dear", "cheap", "dear"} {
			got(s.AddMessages(ctx, []Message{{ID: fmt.Sprint(i), Kind: kind, CreatedAt: now, DueAt: now, Sealed: []byte("m")}}, OutboxBound{Most: 9}))
		}
		testkit.Equal(t, "dropped", got(s.AddressMessages(ctx, func(string) []string { return []string{"w"} }, bound))["w"], 1)
		lease := Lease{Webhook: "w", Holder: "h", Until: now.Add(time.Minute)}
		due := got(s.ClaimMessages(ctx, lease, now, 9))
		testkit.Equal(t, "due", due[0].ID+due[1].ID, "02")
		due[1].Failures++
		testkit.Must(t, s.RecordDelivery(ctx, lease, Delivery{Done: []string{"0"}, Failed: due[1:], FreeAt: now}))
		testkit.Equal(t, "failures", got(s.ClaimMessages(ctx, lease, now, 9))[0].Failures, 1)
		testkit.Must(t, s.NoteTime(ctx, now))
		testkit.Equal(t, "expired by a clock that has leapt", got(s.ExpireMessages(ctx, now.Add(48*time.Hour), 24*time.Hour))["w"], 0)
		testkit.Equal(t, "expired", got(s.ExpireMessages(ctx, now.Add(2*time.Second), time.Second))["w"], 1)
	})
}

func TestChangesUndosAndOutsideTokensKeepTheirFirstWord(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		later := now.Add(time.Hour)
		testkit.Must(t, s.PutChange(ctx, Change{ID: "c", ExpiresAt: later, Heading: []byte("h")}, []byte("before"), OnDisk))
		testkit.Must(t, s.ReplaceChangeSnapshots(ctx, "c", []byte("after")))
		testkit.Must(t, errors.Join(s.MarkUndone(ctx, "c", "first", now), s.MarkUndone(ctx, "c", "second", now)))
		testkit.Equal(t, "the change", got(s.Changes(ctx, "", "", "~", now, 1))[0].UndoneBy+" "+string(got(s.ChangeSnapshots(ctx, "c"))), "first after")

		undo := ConsoleUndo{ID: "u", Stage: "planned", AliveAt: now, ExpiresAt: later, Sealed: []byte("plan")}
		testkit.Must(t, s.AddConsoleUndo(ctx, undo))
		undo.Stage = "running"
		testkit.Equal(t, "moves", fmt.Sprint(got(s.MoveConsoleUndo(ctx, "planned", undo)), got(s.MoveConsoleUndo(ctx, "planned", undo))), "true false")
		testkit.Must(t, s.RenewConsoleUndo(ctx, "u", 3, now))
		testkit.Equal(t, "done", got(s.ConsoleUndo(ctx, "u", now)).Done, 3)

		testkit.Must(t, errors.Join(s.AddOutsideAgents(ctx, []string{"a", "a"}), s.RevokeOutsideToken(ctx, "ext", now)))
		got(s.RevokeAgentTokens(ctx, "a", later))
		got(s.RevokeAgentTokens(ctx, "a", now))
		outside := got(s.OutsideRevocations(ctx))
		testkit.Equal(t, "revoked", outside.IDs["ext"] && outside.Agents["a"].UnixMilli() == later.UnixMilli(), true)
	})
}

func TestActivityPagesEndBetweenInstants(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		var copies []Activity
		for i := range 400 {
			copies = append(copies, Activity{ID: fmt.Sprint(i), Agent: fmt.Sprint(i % 2), Decision: "allow", At: now.Add(time.Duration(i / 4)), Sealed: []byte("r")})
		}
		testkit.Must(t, errors.Join(s.AddActivity(ctx, copies), s.AddActivity(ctx, copies)))
		testkit.Equal(t, "a page of 5", len(got(s.RecentActivity(ctx, "", "", now, now.Add(time.Hour), 5))), 8)
		testkit.Equal(t, "an agent's in a span", len(got(s.RecentActivity(ctx, "1", "allow", now.Add(1), now.Add(4), 50))), 6)
		testkit.Equal(t, "held calls", len(got(s.RecentActivity(ctx, "", "hold", now, now.Add(time.Hour), 50))), 0)
	})
}

// populate leaves rows that last an hour in most tables.
func populate(t *testing.T, s *Store, now time.Time) {
	ctx, expiry, blob := t.Context(), now.Add(time.Hour), []byte("007\x00\xff")
	got(s.Install(ctx, "id", SigningKey{ID: "old", Sealed: blob, CreatedAt: now}))
	testkit.Must(t, s.AddToken(ctx, Token{ID: "t", Agent: "007", Label: "Zoë", KeyID: "old", IssuedAt: now, ExpiresAt: expiry}))
	testkit.Must(t, s.RotateSigningKey(ctx, SigningKey{ID: "new", Sealed: blob, CreatedAt: now}))
	testkit.Must(t, s.PutResult(ctx, Result{ID: "r", Sealed: blob, ExpiresAt: expiry}))
	testkit.Must(t, s.Spend(ctx, "a", now, []Spend{{ID: "s", ExpiresAt: expiry}}, func(Spent) error { return nil }))
	testkit.Must(t, s.PutChange(ctx, Change{ID: "c", ExpiresAt: expiry, Heading: blob}, []byte{}, OnDisk))
	got(s.AddApproval(ctx, pendingApproval("x", "f", now), blob, 1, expiry, func(int, int64) error { return nil }))
	testkit.Must(t, s.AddHeldChunk(ctx, "x", 0, 0, now, make([]byte, 2*batchBytes)))
	testkit.Must(t, s.AddTallies(ctx, map[Tally]int{{Start: now, ExpiresAt: expiry}: 1}, nil, nil))
	testkit.Must(t, s.NoteTime(ctx, now))
	testkit.Must(t, s.AddActivity(ctx, []Activity{{ID: "a", At: now, ExpiresAt: expiry, Sealed: blob}}))
}

func TestTheSweepTakesWhatHasExpiredAndKeysWhoseTokensHave(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, now := db.open(t), time.Now()
		populate(t, s, now)
		if err := s.AddToken(t.Context(), Token{ID: "late", KeyID: "old", ExpiresAt: now.Add(9 * time.Hour)}); !errors.Is(err, ErrKeyRetired) {
			t.Errorf("a token of a retired key: %v", err)
		}
		for gone, at := range []time.Time{now.Add(time.Hour - time.Second), now.Add(time.Hour)} {
			testkit.Must(t, s.Sweep(t.Context(), at))
			for _, table := range []string{"results", "spends", "changes", "approvals", "held_chunks", "activity", "tallies", "signing_keys WHERE id = 'old'"} {
				testkit.Equal(t, table, count(t, s.db, table), 1-gone)
			}
		}
		testkit.Equal(t, "the key that signs", got(s.SigningKeys(t.Context()))[0].ID, "new")
	})
}

func TestTheSweepClearsABacklog(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, now := db.open(t), time.Now()
		copies := make([]Activity, 2*sweepRows+2)
		for i := range copies {
			copies[i] = Activity{ID: fmt.Sprint(i), At: now, ExpiresAt: now, Sealed: []byte("r")}
		}
		copies[0].ExpiresAt = now.Add(time.Second)
		testkit.Must(t, errors.Join(s.AddActivity(t.Context(), copies), s.Sweep(t.Context(), now)))
		testkit.Equal(t, "rows left", count(t, s.db, "activity"), 1)
	})
}

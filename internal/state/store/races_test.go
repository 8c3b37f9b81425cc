package store

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

const racers = 12

var errFull = errors.New("full")

// race has several processes attempt something at once, and counts those that succeed.
func race(t *testing.T, db database, attempt func(s *Store, i int) (won bool, err error)) int {
	t.Helper()
	stores := []*Store{db.open(t), db.open(t), db.open(t)}
	var all sync.WaitGroup
	var winners atomic.Int64
	for i := range racers {
		all.Go(func() {
			if won, err := attempt(stores[i%len(stores)], i); err != nil && !errors.Is(err, errFull) {
				t.Error(err)
			} else if won && err == nil {
				winners.Add(1)
			}
		})
	}
	all.Wait()
	return int(winners.Load())
}

// roomFor dawdles between a check and its write, so that another writer would get in if it could.
func roomFor(limit, count int) error {
	if time.Sleep(5 * time.Millisecond); count >= limit {
		return errFull
	}
	return nil
}

func TestProcessesThatStartTogetherMakeOneInstallation(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		var all sync.WaitGroup
		ids := make([]string, 4)
		for i := range ids {
			all.Go(func() {
				s, err := db.tryOpen()
				if err == nil {
					ids[i], err = s.Install(t.Context(), fmt.Sprint(i), SigningKey{ID: fmt.Sprint(i), Sealed: []byte("k"), CreatedAt: time.Now()})
					err = errors.Join(err, s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		keys, err := db.open(t).SigningKeys(t.Context())
		testkit.Must(t, err)
		testkit.Equal(t, "keys", len(keys), 1)
		for _, id := range ids {
			testkit.Equal(t, "the installation", id, keys[0].ID)
		}
	})
}

func spendUpTo(t *testing.T, limit int) func(*Store, int) (bool, error) {
	now := time.Now()
	return func(s *Store, i int) (bool, error) {
		return true, s.Spend(t.Context(), "a", now, []Spend{{ID: fmt.Sprint(i), ExpiresAt: now.Add(time.Hour)}}, func(spent Spent) error {
			count, _, err := spent("", now.Add(-time.Hour), 1)
			return errors.Join(err, roomFor(limit, count))
		})
	}
}

func TestABudgetIsExactAmongProcesses(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		testkit.Equal(t, "spends", race(t, db, spendUpTo(t, 5)), 5)
	})
}

func pendingApproval(id, fingerprint string, now time.Time) Approval {
	return Approval{ID: id, Agent: "a", Fingerprint: fingerprint, CreatedAt: now, ExpiresAt: now.Add(time.Hour), Heading: []byte("h")}
}

func TestApprovalsAreCappedHeldOnceAndDecidedOnceAmongProcesses(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		ctx, now := t.Context(), time.Now()
		add := func(s *Store, id, fingerprint string) (bool, error) {
			got, err := s.AddApproval(ctx, pendingApproval(id, fingerprint, now), []byte("call"), 10, now.Add(time.Hour),
				func(count int, _ int64) error { return roomFor(4, count) })
			return got == id, err
		}
		testkit.Equal(t, "approvals of one call", race(t, db, func(s *Store, i int) (bool, error) { return add(s, fmt.Sprint("same", i), "f") }), 1)
		testkit.Equal(t, "further approvals", race(t, db, func(s *Store, i int) (bool, error) { return add(s, fmt.Sprint(i), fmt.Sprint(i)) }), 3)
		first, err := db.open(t).LatestApproval(ctx, "a", "f")
		testkit.Must(t, err)
		testkit.Equal(t, "decisions", race(t, db, func(s *Store, _ int) (bool, error) {
			return s.DecideApproval(ctx, first.ID, "accepted", "someone", now, now.Add(time.Minute), nil)
		}), 1)
	})
}

func TestTheOutboxIsBoundedAndClaimedOnceAmongProcesses(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		ctx, now := t.Context(), time.Now()
		testkit.Equal(t, "messages that made another drop", race(t, db, func(s *Store, i int) (bool, error) {
			dropped, err := s.AddMessages(ctx, []Message{{Webhook: "w", ID: fmt.Sprint(i), CreatedAt: now, DueAt: now, Sealed: []byte("m")}}, OutboxBound{Most: 5})
			return dropped["w"] == 1, err
		}), racers-5)
		testkit.Equal(t, "claims", race(t, db, func(s *Store, i int) (bool, error) {
			due, err := s.ClaimMessages(ctx, Lease{Webhook: "w", Holder: fmt.Sprint(i), Until: now.Add(time.Minute)}, now, 100)
			return len(due) == 5, err
		}), 1)
	})
}

func TestRecordsAreTalliedOnceAndOneKeySignsAmongProcesses(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		ctx, now := t.Context(), time.Now()
		testkit.Equal(t, "tallies", race(t, db, func(s *Store, _ int) (bool, error) {
			err := s.AddTallies(ctx, map[Tally]int{{Width: time.Hour, Start: now, ExpiresAt: now.Add(time.Hour)}: 1}, nil, map[string]int64{"file": 5 << 30})
			if errors.Is(err, ErrTallied) {
				return false, nil
			}
			return true, err
		}), 1)
		race(t, db, func(s *Store, i int) (bool, error) {
			return true, s.RotateSigningKey(ctx, SigningKey{ID: fmt.Sprint(i), Sealed: []byte("k"), CreatedAt: now})
		})
		testkit.Equal(t, "keys that sign", count(t, db.open(t).db, "signing_keys WHERE retired_at = 0"), 1)
	})
}

func count(t *testing.T, db *sql.DB, from string) (n int) {
	t.Helper()
	testkit.Must(t, db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM "+from).Scan(&n))
	return n
}

func TestAResultIsClaimedOnceAmongProcessesUntilItExpires(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, now := db.open(t), time.Now()
		testkit.Must(t, s.PutResult(t.Context(), Result{ID: "key", Sealed: []byte("expired"), ExpiresAt: now}))
		testkit.Equal(t, "claims", race(t, db, func(s *Store, i int) (bool, error) {
			result := Result{ID: "key", Sealed: fmt.Append(nil, i), ExpiresAt: now.Add(time.Hour)}
			claimed, err := s.ClaimResult(t.Context(), result, now)
			if claimed || err != nil {
				return claimed, err
			}
			return false, s.DeleteResult(t.Context(), result)
		}), 1)
		testkit.Equal(t, "results", count(t, s.db, "results"), 1)
	})
}

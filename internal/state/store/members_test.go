package store

import (
	"fmt"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestMembersAreCountedListedAndEndedWithTheirSet(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		add := func(id, set string, at time.Time) {
			a := pendingApproval(id, id, at)
			a.Set = set
			got(s.AddApproval(ctx, a, []byte("call"), 10, at.Add(2*time.Hour), func(int, int64) error { return nil }))
		}
		end := func(ids ...string) bool {
			var endings []Ending
			for _, id := range ids {
				endings = append(endings, Ending{ID: id, Status: "rejected", Outcome: []byte("no")})
			}
			return got(s.EndTogether(ctx, "set", "someone", now, endings))
		}
		add("one", "set", now.Add(-time.Minute))
		add("two", "set", now.Add(-time.Minute))
		testkit.Equal(t, "listed before the set is stored", len(got(s.PendingApprovals(ctx, now))), 0)
		testkit.Equal(t, "ended before the set is stored", end("one"), false)

		add("set", "", now)
		pending, size, err := s.PendingLoad(ctx, "a", now)
		testkit.Must(t, err)
		testkit.Equal(t, "the load", fmt.Sprint(pending, size), "1 30")
		testkit.Equal(t, "listed", fmt.Sprint(len(got(s.PendingApprovals(ctx, now))), len(got(s.RecentApprovals(ctx, 9)))), "1 1")
		testkit.Equal(t, "a member's expiry", got(s.Approval(ctx, "one")).ExpiresAt, got(s.Approval(ctx, "set")).ExpiresAt)

		testkit.Equal(t, "ended", end("one"), true)
		item := []Rejected{{ID: "item", Meaning: "m", Heading: []byte("h"), Held: []byte("c"), Outcome: []byte("o")}}
		for range 2 {
			testkit.Equal(t, "added", got(s.AddRejected(ctx, "set", "someone", now, item)), true)
		}
		testkit.Equal(t, "the set of the rejection", got(s.Rejections(ctx, "a", "m", now.Add(-time.Second)))[0].Set, "set")

		testkit.Must(t, s.PostponeApproval(ctx, "set", []byte("later"), now.Add(5*time.Hour)))
		testkit.Must(t, s.Sweep(ctx, now.Add(4*time.Hour)))
		testkit.Equal(t, "members after a postponement", len(got(s.Members(ctx, "set"))), 3)
		testkit.Equal(t, "a member's expiry", got(s.Approval(ctx, "two")).ExpiresAt, got(s.Approval(ctx, "set")).ExpiresAt)
		testkit.Equal(t, "the outcomes", fmt.Sprintf("%s %s", got(s.ApprovalOutcome(ctx, "set")), got(s.ApprovalOutcome(ctx, "one"))), "later no")

		got(s.DecideApproval(ctx, "set", "unknown", "another", now, now.Add(time.Second), nil))
		testkit.Equal(t, "ended or added while the set runs", end("two") || got(s.AddRejected(ctx, "set", "someone", now, item)), false)
		testkit.Equal(t, "the last member", got(s.Approval(ctx, "two")).Status, "pending")
	})
}

package store

import (
	"database/sql"
	"slices"
	"testing"

	"wp-agent-gateway/test/testkit"
)

func TestAHeadMovesOnAndGoesWithItsFiles(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx := db.open(t), t.Context()
		old := Head{Chain: "A", Seq: 1, Time: fromMillis(1000)}
		moved := Head{Chain: "B", Directory: "there", Seq: 1 << 40, MAC: "mac", Time: fromMillis(1001), Signature: "signature"}
		for _, h := range []Head{old, {Chain: "B", Seq: 1, Time: fromMillis(1)}, moved} {
			testkit.Must(t, s.KeepHead(ctx, h))
		}
		testkit.Must(t, s.AddTallies(ctx, nil, nil, map[string]int64{"A.1.jsonl": 9, "B.1.jsonl": 9}))
		testkit.Must(t, s.ForgetExpired(ctx, []string{"A.1.jsonl"}, old.Time))
		heads, err := s.Heads(ctx)
		testkit.Must(t, err)
		if files, err := s.TalliedFiles(ctx); err != nil || len(files) != 1 || !slices.Equal(heads, []Head{moved}) {
			t.Errorf("%+v and %v, %v", heads, files, err)
		}
	})
}

func TestOnlyTheNewestHeadsAreKept(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx := db.open(t), t.Context()
		testkit.Must(t, s.write(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
				INSERT INTO audit_heads SELECT 'C' || i, '', 1, '', i, '' FROM n`, mostHeads)
			return err
		}))
		testkit.Must(t, s.KeepHead(ctx, Head{Chain: "A", Seq: 1, Time: fromMillis(mostHeads + 1)}))
		heads, err := s.Heads(ctx)
		if err != nil || len(heads) != mostHeads || heads[0].Chain != "A" || heads[1].Chain == "C1" {
			t.Errorf("%d heads, from %+v on, %v", len(heads), heads[:2], err)
		}
	})
}

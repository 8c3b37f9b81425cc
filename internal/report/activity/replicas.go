package activity

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// ShareEvery is how often a replica should call Tally, since other replicas' consoles see its activity only then.
const ShareEvery = 2 * time.Second

const (
	// refusalsAMinute bounds the copies of one agent's refusals, which can come too fast to copy them all.
	refusalsAMinute = 64
	// mostSharedParameters bounds, in bytes, the parameters that a copy keeps.
	mostSharedParameters = 2 << 10
)

// isShared leaves out allowed reads, strangers' refusals and the summaries of floods.
func isShared(r audit.Record) bool {
	return r.Door == audit.Operator || r.Count == 0 && (r.Decision == audit.Hold || r.Decision == audit.Deny && r.Principal != nil) ||
		r.Write && r.Decision == audit.Allow
}

// activityID is the same for a held call and its repeats, and for a refusal and its repeats within the minute, so that only the first is shared.
func activityID(r audit.Record) string {
	if r.Decision == audit.Deny && r.Principal != nil && r.Door != audit.Operator && r.Count == 0 {
		kind := crc32.ChecksumIEEE(fmt.Append(nil, r.TokenID, r.Method, r.Route, r.Detail)) % refusalsAMinute
		return fmt.Sprint("refusal ", r.Principal.AgentID, " ", r.Time.Unix()/60, " ", kind)
	}
	if r.Decision == audit.Hold && r.ApprovalID != "" {
		return fmt.Sprint(r.ApprovalID, " ", r.Item)
	}
	return fmt.Sprint(r.Chain, " ", r.Seq)
}

// share copies records to the store for as long as the longest period shows them.
func share(ctx context.Context, s *state.State, records []audit.Record) error {
	keep := Periods()[len(Periods())-1].Kept
	copies := make([]store.Activity, len(records))
	for i, r := range records {
		if len(r.Parameters) > mostSharedParameters {
			r.Parameters = nil
		}
		sealed, err := s.SealJSON("activity "+activityID(r), r)
		if err != nil {
			return err
		}
		copies[i] = store.Activity{ID: activityID(r), Decision: string(r.Decision), At: r.Time, ExpiresAt: r.Time.Add(keep), Sealed: sealed}
		if r.Principal != nil {
			copies[i].Agent = r.Principal.AgentID
		}
	}
	return s.Store.AddActivity(ctx, copies)
}

// Recent is audit.Recent for this replica's log together with what all replicas have shared.
func Recent(ctx context.Context, s *state.State, f audit.Filter, before, now time.Time, pageSize int) (audit.Page, error) {
	page, err := audit.Recent(ctx, s.AuditDir, f, before, pageSize)
	if err != nil || !s.Replicated {
		return page, err
	}
	if tomorrow := now.Add(24 * time.Hour); before.IsZero() || before.After(tomorrow) {
		before = tomorrow // no replica's clock is further ahead
	}
	own := map[string]bool{}
	for _, r := range page.Records {
		own[activityID(r)] = true
	}
	// One more than a page shows whether there is another. The store knows nothing of f.Only, so it may be asked again.
	for matching := 0; matching <= pageSize; {
		copies, err := s.Store.RecentActivity(ctx, f.Agent, string(f.Decision), f.Since, before, pageSize+1)
		if err != nil {
			return page, err
		}
		reached := before
		for _, shared := range copies {
			var r audit.Record
			if s.UnsealJSON("activity "+shared.ID, shared.Sealed, &r) != nil {
				page.Unreadable++
				continue
			}
			reached = r.Time
			if !f.Matches(&r) {
				continue
			}
			matching++
			if !own[activityID(r)] && !r.Time.Before(page.Older) {
				page.Records = append(page.Records, r)
			}
		}
		if f.Only == nil || len(copies) <= pageSize || !reached.Before(before) || reached.Before(page.Older) {
			break
		}
		before = reached
	}
	slices.SortStableFunc(page.Records, func(a, b audit.Record) int { return b.Time.Compare(a.Time) })
	if len(page.Records) > pageSize {
		page.Older = page.Records[pageSize-1].Time
		page.Records = slices.DeleteFunc(page.Records, func(r audit.Record) bool { return r.Time.Before(page.Older) })
	}
	return page, nil
}

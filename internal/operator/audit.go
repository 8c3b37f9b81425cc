package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state/store"
)

// AuditDir says where the audit log is. Reading it there keeps nothing else open.
func (o *Operator) AuditDir(ctx context.Context, by Actor) (string, error) {
	return read(ctx, o, by, "audit.list", needsState, func(w *work) (string, error) { return w.state.AuditDir, nil })
}

// VerifyAudit checks this machine's audit log, and returns the heads of the other replicas' chains too.
func (o *Operator) VerifyAudit(ctx context.Context, by Actor) (summary audit.Summary, others []audit.Head, err error) {
	err = o.do(ctx, by, action{name: "audit.verify", needs: needsState, act: func(w *work) (err error) {
		summary, others, err = w.state.VerifyAudit(ctx)
		return err
	}})
	return summary, others, err
}

// ForgetChain removes a chain's stored head, so that its loss is no longer a fault. It returns a description of the chain.
func (o *Operator) ForgetChain(ctx context.Context, by Actor, chain string) (what string, err error) {
	err = o.do(ctx, by, action{
		name: "audit.forget", needs: needsState,
		check: func(w *work) error {
			heads, err := w.store.Heads(ctx)
			if err != nil {
				return err
			}
			i := slices.IndexFunc(heads, func(h store.Head) bool { return h.Chain == chain })
			if i < 0 {
				return errors.New("the store has no head for that chain; a chain's name is that of its files, up to the first dot")
			}
			what = fmt.Sprintf("chain %s, whose head was record %d, of %s", chain, heads[i].Seq, heads[i].Time.UTC().Format(time.RFC3339))
			return nil
		},
		act: func(w *work) error {
			if err := w.recordFirst(audit.Record{Detail: what}); err != nil {
				return err
			}
			return w.store.ForgetHead(ctx, chain)
		},
	})
	return what, err
}

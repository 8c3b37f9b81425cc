package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/report/events"
)

const (
	maxReason = 1000
	// searchedApprovals is about how far back a list looks for those that a person may see.
	searchedApprovals = 1000
)

func (w *work) queue() *approval.Queue {
	if w.controls != nil {
		return w.controls.Approvals
	}
	return &approval.Queue{State: w.state, Now: time.Now}
}

// PendingApprovals returns the approvals that wait for a person, oldest first.
// Here and below, a person gets only the approvals that they may see.
func (o *Operator) PendingApprovals(ctx context.Context, by Actor) ([]*approval.Approval, error) {
	return readChecked(ctx, o, by, "approval.list", needsState, (*work).learnRights, func(w *work) ([]*approval.Approval, error) {
		pending, err := w.queue().Pending(ctx)
		if err != nil {
			return nil, err
		}
		return w.visibleApprovals(ctx, pending...)
	})
}

// RecentApprovals returns the newest approvals, whatever became of them.
func (o *Operator) RecentApprovals(ctx context.Context, by Actor, limit int) ([]*approval.Approval, error) {
	return readChecked(ctx, o, by, "approval.list", needsState, (*work).learnRights, func(w *work) (shown []*approval.Approval, _ error) {
		checked := map[string]bool{}
		for newest := limit; ; newest *= 4 {
			recent, err := w.queue().Recent(ctx, newest)
			if err != nil {
				return nil, err
			}
			last := len(recent) < newest || newest >= searchedApprovals
			recent = slices.DeleteFunc(recent, func(a *approval.Approval) bool { return checked[a.ID] })
			for _, a := range recent {
				checked[a.ID] = true
			}
			if recent, err = w.visibleApprovals(ctx, recent...); err != nil {
				return nil, err
			}
			if shown = append(shown, recent...); last || len(shown) >= limit {
				return shown[:min(len(shown), limit)], nil
			}
		}
	})
}

// ShownApproval is an approval with the call that it holds, and what became of that.
type ShownApproval struct {
	*approval.Approval
	Held    *approval.Held
	Outcome approval.Outcome
	// Results and Held.Preview.Items have an entry for each change of a set, as for each item of a batch.
	Results []approval.Result
}

// ShowApproval returns one approval, or approval.ErrNotFound.
func (o *Operator) ShowApproval(ctx context.Context, by Actor, id string) (ShownApproval, error) {
	return readChecked(ctx, o, by, "approval.show", needsState, (*work).learnRights, func(w *work) (ShownApproval, error) { return w.showApproval(ctx, id) })
}

func (w *work) showApproval(ctx context.Context, id string) (shown ShownApproval, err error) {
	queue := w.queue()
	if shown.Approval, err = w.findApproval(ctx, id); err != nil {
		return shown, err
	}
	var heldErr error
	shown.Held, heldErr = queue.Held(ctx, id)
	shown.Outcome, err = queue.Outcome(ctx, id)
	if err := errors.Join(heldErr, err); err != nil {
		return shown, err
	}
	if shown.IsSet() {
		if shown.Held.Preview.Items, err = queue.Previews(ctx, shown.Approval, shown.Held); err != nil {
			return shown, err
		}
	}
	if shown.Results, err = queue.Results(ctx, shown.Approval, shown.Held, shown.Outcome); err != nil {
		return shown, err
	}
	w.withhold(ctx, &shown)
	return shown, nil
}

// ShowUpload calls show with a held call's upload, which cannot be read after that. The first has number 1.
func (o *Operator) ShowUpload(ctx context.Context, by Actor, id string, number int, show func(name string, size int64, content io.Reader) error) error {
	check := func(w *work) error {
		if err := w.learnRights(ctx); err != nil {
			return err
		}
		_, err := w.findApproval(ctx, id)
		return err
	}
	return o.do(ctx, by, action{name: "approval.show", needs: needsState, forPeople: true, reads: true, check: check, act: func(w *work) error {
		file, err := w.queue().File(ctx, id, number)
		if err != nil {
			return err
		}
		return show(file.Name, file.Size, file.Reader())
	}})
}

// Accept runs a held call, at most once, and returns the approval as that leaves
// it: accepted, failed, unknown or void. With approval.ErrDecided it returns the
// approval as someone else left it. A fault that surely kept the call from
// running is an error, and leaves the approval pending.
//
// leaveOut numbers the changes of a set or a batch that are not to run. They are rejected, even if the others then stay pending.
func (o *Operator) Accept(ctx context.Context, by Actor, id string, leaveOut ...int) (*approval.Approval, error) {
	return o.decide(ctx, by, "approval.accept", id, leaveOut, func(w *work, a *approval.Approval) error {
		if a.HasParts() {
			// Of two people who accept at once, only the first one's choice of changes counts.
			turn, err := w.state.Locks.Hold(ctx, "accept "+id)
			if err != nil {
				return err
			}
			defer turn.Unlock()
		}
		note, err := w.leaveOut(ctx, a, leaveOut)
		if err != nil {
			return err
		}
		return o.runner.RunAccepted(by.in(ctx), by.Name, a, func() error {
			if err := w.recordFirst(w.about(a.Agent, audit.Record{ApprovalID: a.ID, Detail: note})); err != nil {
				return err
			}
			event := decisionEvent(by.Name, events.Accepted, a, note)
			event.Summary = strings.TrimSpace(event.Summary + " " + note)
			w.controls.Events.Emit(event)
			return nil
		})
	})
}

// leaveOut rejects some of an approval's changes and records each. It returns a sentence that names them, or "".
func (w *work) leaveOut(ctx context.Context, a *approval.Approval, numbers []int) (string, error) {
	if a.HasParts() {
		if now, err := w.queue().Get(ctx, a.ID); err != nil {
			return "", err
		} else if !now.Waits() {
			return "", approval.ErrDecided
		}
	}
	parts, err := w.queue().LeaveOut(ctx, a, w.by.Name, numbers)
	if len(parts) == 0 {
		return "", err
	}
	var records []audit.Record
	var named []string
	for _, part := range parts {
		records = append(records, w.about(a.Agent, audit.Record{Action: "approval.leave_out", ApprovalID: a.ID, Item: part.Number, Method: part.Method, Route: part.Route}))
		named = append(named, strconv.Itoa(part.Number))
	}
	return "Changes left out: " + strings.Join(named, ", ") + ".", w.recordFirst(records...)
}

// CheckReason refuses a reason that [Operator.Reject] would not take.
func CheckReason(reason string) error {
	if utf8.RuneCountInString(reason) > maxReason {
		return fmt.Errorf("the reason is longer than %d characters", maxReason)
	}
	return nil
}

// Reject closes an approval, and answers as Accept does. The agent sees the reason.
func (o *Operator) Reject(ctx context.Context, by Actor, id, reason string) (*approval.Approval, error) {
	if err := CheckReason(reason); err != nil {
		return nil, err
	}
	return o.decide(ctx, by, "approval.reject", id, nil, func(w *work, a *approval.Approval) error {
		if err := w.queue().End(ctx, id, approval.Rejected, by.Name, reason); err != nil {
			return err
		}
		w.recordAfter(w.about(a.Agent, audit.Record{ApprovalID: a.ID, Detail: reason}))
		w.events = append(w.events, decisionEvent(by.Name, events.Rejected, a, reason))
		return nil
	})
}

// decide acts on an approval that is pending, and returns it as it is afterwards.
// A person must be able to make each of its calls that they do not leave out. That holds for a rejection too, which binds the agent.
func (o *Operator) decide(ctx context.Context, by Actor, name, id string, leaveOut []int, act func(*work, *approval.Approval) error) (a *approval.Approval, err error) {
	err = o.do(ctx, by, action{
		name: name, needs: needsControls, forPeople: true,
		check: func(w *work) (err error) {
			if err := w.learnRights(ctx); err != nil {
				return err
			}
			if a, err = w.findApproval(ctx, id); err != nil {
				return err
			} else if !a.Waits() {
				return approval.ErrDecided
			}
			return w.mayDecide(ctx, a, leaveOut)
		},
		act: func(w *work) (err error) {
			actErr := act(w, a)
			a, err = w.queue().Get(context.WithoutCancel(ctx), id)
			return errors.Join(actErr, err)
		},
	})
	return a, err
}

func decisionEvent(by string, kind events.Kind, a *approval.Approval, reason string) events.Event {
	summary := fmt.Sprintf("%s %s a call of %s: %s", by, kind, a.Agent, a.Summary)
	return events.Event{Kind: kind, Site: a.Site, Agent: a.Agent, Summary: summary, Reason: reason, ApprovalID: a.ID, Operator: by}
}

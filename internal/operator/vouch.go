package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/wprest"
)

// This file says whether a person could make a call themselves, as they must to accept, reject or undo it.

// vouched describes a call of an approval's. Its Site is "" if the agent has left the configuration, or has another site or user by now.
func (w *work) vouched(a *approval.Approval, call *wprest.Call, channel jsontext.Value) control.Vouched {
	agent := w.controls.Config().Agents[a.Agent]
	if agent == nil || agent.Site != a.Site {
		return control.Vouched{}
	}
	if user := w.runner.KnownUser(agent.Site, agent.User); user != nil && user.ID != a.ActingUserID {
		return control.Vouched{}
	}
	return control.Vouched{Site: agent.Site, User: agent.User, Agent: agent.Name, Call: call, Channel: channel}
}

// mayDecide checks each change of an approval that still waits, but for those with the numbers in leaveOut.
func (w *work) mayDecide(ctx context.Context, a *approval.Approval, leaveOut []int) error {
	if w.by.Person == nil {
		return nil
	}
	held, err := w.queue().Held(ctx, a.ID)
	if err != nil {
		return err
	}
	if a.IsSet() {
		return w.mayDecideMembers(ctx, a, held, leaveOut)
	}
	v := w.vouched(a, held.Call, held.Channel)
	if v.Site == "" {
		return w.mustManage(ctx, "Deciding a call of an agent that has been removed or given another user")
	}
	v.Amendment = held.Amendment
	kept, err := w.queue().Kept(ctx, a, held)
	if err != nil {
		return err
	}
	judged, err := w.runner.JudgeFor(ctx, w.rights.rules, v)
	if err != nil {
		return err
	}
	var refused refusedChanges
	for i, j := range judged {
		numbered := a.HasParts() && j.Call != nil
		switch {
		case numbered && (slices.Contains(leaveOut, i+1) || kept != nil && !slices.Contains(kept, i+1)):
		case j.Missing && i < len(held.Stored) && held.Stored[i] != nil:
			// The object of the preview is gone, so accepting only voids the approval.
		case numbered:
			err = refused.note(i+1, w.confirm(ctx, v, j))
		default:
			err = w.confirm(ctx, v, j)
		}
		if err != nil {
			return err
		}
	}
	return refused.err()
}

func (w *work) mayDecideMembers(ctx context.Context, set *approval.Approval, held *approval.Held, leaveOut []int) error {
	members, err := w.queue().Members(ctx, set.ID)
	if err != nil {
		return err
	}
	var refused refusedChanges
	for i, listed := range held.Members {
		// One that is running may be pending again by the time that this acceptance comes to it.
		if member := members[listed.Approval]; member != nil && member.Status == approval.Pending && !slices.Contains(leaveOut, i+1) {
			if err := refused.note(i+1, w.mayDecide(ctx, member, nil)); err != nil {
				return err
			}
		}
	}
	return refused.err()
}

// refusedChanges collects the numbered changes that a person may not make, so that they learn at once which to leave out.
type refusedChanges struct {
	numbers []string
	first   *Refusal
}

// note keeps a refusal, and returns any other error.
func (r *refusedChanges) note(number int, err error) error {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		return err
	}
	r.numbers, r.first = append(r.numbers, strconv.Itoa(number)), cmp.Or(r.first, refusal)
	return nil
}

func (r *refusedChanges) err() error {
	if r.first == nil {
		return nil
	}
	message := fmt.Sprintf("Change %s: %s", r.numbers[0], r.first.Message)
	if others := r.numbers[1:]; len(others) > 0 {
		message += " You may not make these changes either: " + strings.Join(others, ", ") + "."
	}
	return &Refusal{Message: message, Lacking: r.first.Lacking}
}

// permitUndo returns an *undo.Refusal unless the person could make the writes of an undo's step themselves.
func (w *work) permitUndo(ctx context.Context, c *undo.Change, writes []*wprest.Call) error {
	for _, call := range writes {
		v := control.Vouched{Site: c.Site, User: c.User, Call: call}
		judged, err := w.runner.JudgeFor(ctx, w.rights.rules, v)
		if err == nil {
			err = w.confirm(ctx, v, judged[0])
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return &undo.Refusal{Message: refusal.Message, Lacking: refusal.Lacking}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// permitUndoNow is permitUndo for a step that is about to run. A long undo must not outlast its person's rights.
func (w *work) permitUndoNow(ctx context.Context, c *undo.Change, writes []*wprest.Call) error {
	if err := w.learnRights(ctx); err != nil {
		return err
	}
	err := w.permitUndo(ctx, c, writes)
	if refusal, ok := errors.AsType[*undo.Refusal](err); ok {
		w.recordRefusal(w.about(c.Agent, audit.Record{}), &Refusal{Message: refusal.Message, Lacking: refusal.Lacking})
	}
	return err
}

// confirm returns the rules' refusal of a call, or else WordPress's. A filter can take from a person what their map of capabilities shows.
func (w *work) confirm(ctx context.Context, v control.Vouched, j control.Judged) error {
	if j.Verdict != enforce.Allow {
		return &Refusal{Message: j.Message, Lacking: j.Lacking}
	} else if j.Call == nil {
		return nil
	}
	object, acting := w.rights.rules.Target(j.Call), w.runner.Account(v.Site, v.User)
	if acting == nil {
		return ErrNotAllowed
	}
	// WordPress makes the Allow header by running each method's permission check on the request.
	options := &wprest.Call{Method: http.MethodOptions, Route: j.Call.Route}
	if object.Creates && (object.Kind == ceilingmap.Post || object.Kind == ceilingmap.Media) {
		options.Params = wprest.Texts("author", strconv.FormatInt(acting.UserID(), 10))
	}
	allowed, err := allows(ctx, w.rights.account, options, j.Call.Method)
	if err == nil && !allowed {
		// A check may need the call's parameters, or a proxy drop the header. The agent's user then fares no better.
		if allowed, err = allows(ctx, acting, options, j.Call.Method); allowed {
			return &Refusal{Message: "WordPress does not let your account make this call, although your capabilities suggest so. A plugin may restrict it."}
		}
	}
	if err != nil {
		return err
	}
	return w.confirmPublishing(ctx, object, j.Capabilities)
}

func allows(ctx context.Context, asking *account.Account, options *wprest.Call, method string) (bool, error) {
	reply, err := asking.AskOptional(ctx, options)
	return strings.Contains(reply.Header.Get("Allow"), method), err
}

// confirmPublishing covers the one right that the posts controller checks only as it saves. get_available_actions shows it on any post of the type.
func (w *work) confirmPublishing(ctx context.Context, object ceilingmap.Target, used []string) error {
	at := slices.IndexFunc(used, func(capability string) bool { return strings.HasPrefix(capability, "publish_") })
	if at < 0 || object.Kind != ceilingmap.Post {
		return nil
	}
	read := wprest.Get(object.Route, "context", "edit", "_fields", "id,_links")
	if object.Creates {
		read = read.With(wprest.Texts("per_page", "10", "status", "any")) // WordPress drops those that the person cannot edit.
	}
	reply, err := w.rights.account.Ask(ctx, read)
	if err != nil {
		return err
	}
	post := jsontext.Value(reply.Body)
	if object.Creates {
		for row := range rawjson.Elements(reply.Body) {
			post = row
		}
	}
	if links := rawjson.At(post, "_links"); rawjson.At(links, "self") != nil && rawjson.At(links, "wp:action-publish") == nil {
		return lacks("Publishing", used[at])
	}
	return nil
}

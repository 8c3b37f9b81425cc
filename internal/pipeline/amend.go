package pipeline

import (
	"context"
	"errors"
	"net/http"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

const amendAttempts = 3

var errOvertaken = errors.New("someone has saved the post since its passage was found")

// amendment is how a write's content was made from a stored post.
type amendment struct {
	approval.Amendment
	// asked is the write with its edits in place of the content. It is never sent, but a repeat is known by it.
	asked *wprest.Call
}

func amendmentOf(write *wprest.Call, edits []passage.Edit) *amendment {
	return &amendment{approval.Amendment{Edits: edits}, write.With(wprest.Params{"edits": rawjson.Encode(edits)})}
}

// Amend sends the write with the content that the edits make of the stored post at its route. No other
// call through the gateway changes the post in between. The result is that of the last call that it made.
func (t *Task) Amend(ctx context.Context, write *wprest.Call, edits []passage.Edit) (_ *Result, err error) {
	if t.lock, err = t.pipeline.lockObjects(ctx, t.Caller, nil, []*wprest.Call{write}); err != nil {
		return nil, err
	}
	defer func() {
		t.lock.unlock()
		t.lock = nil
	}()
	// A repeat is answered before the post is read, since the first has changed its passage.
	a := amendmentOf(write, edits)
	recalling := t.requestFor(a.asked)
	recalling.amendment = a
	if result := t.runIfStopped(ctx, recalling, t.pipeline.stepsToRecall); result != nil {
		return result, nil
	}
	for range amendAttempts {
		request, failedRead, err := t.requestToAmend(ctx, write, edits)
		if request == nil {
			return failedRead, err
		}
		if result := t.run(ctx, request); result.Refusal == nil || !errors.Is(result.Refusal, errOvertaken) {
			return result, nil
		}
	}
	return nil, refuse(enforce.SiteUnavailable, "Someone else keeps saving the post.")
}

// runIfStopped takes a request through some steps that send nothing, and concludes it if they stop it.
// Otherwise it returns nil, and records nothing.
func (t *Task) runIfStopped(ctx context.Context, request *Request, steps func(context.Context, *findings) error) *Result {
	ctx, f := begin(ctx, request)
	defer f.end()

	err := steps(ctx, f)
	if err == nil {
		return nil
	}
	request.ID = t.takeID()
	result := t.pipeline.conclude(ctx, f, nil, err)
	t.pipeline.remember(f, result, ctx.Err() == nil)
	return t.withKeptEffect(result)
}

// stepsToRecall is the first three of the steps.
func (p *Pipeline) stepsToRecall(ctx context.Context, f *findings) (err error) {
	if f.caller, err = p.authenticate(ctx, f.request); err != nil {
		return err
	}
	if f.submission, err = p.read(ctx, f.request, f.caller); err != nil {
		return err
	}
	if f.turn, err = p.awaitTurn(ctx, f.caller, f.submission); err != nil {
		return err
	}
	return p.recall(ctx, f.caller, f.submission, f.turn)
}

// requestToAmend reads the post, and returns the request that sends it back edited, or else the read that failed.
// It tries the edits on what the agent may read first, so that whether they fit is no way to guess at what the agent may not.
func (t *Task) requestToAmend(ctx context.Context, write *wprest.Call, edits []passage.Edit) (_ *Request, failedRead *Result, err error) {
	// An edit that follows another, or counts its places, could test a guess of the agent's against the stored markup.
	isSimple := len(edits) == 1 && !edits[0].ReplaceAll
	read, seen, isStored, err := t.readToAmend(ctx, write.Route, isSimple)
	if err != nil || read.Reply.Status != http.StatusOK {
		return nil, preliminary(read), err
	}
	a, stored := amendmentOf(write, edits), seen
	content, digest, err := passage.Fit(seen, edits)
	if err != nil {
		return nil, nil, wprest.Refuse(wprest.ErrInvalid, "%v", err)
	}
	if !isStored {
		var found bool
		if stored, found, err = t.findings.view.storedContent(ctx, write.Route); err != nil {
			return nil, nil, err
		} else if !found {
			return nil, nil, enforce.UserCannotEdit()
		}
		if stored != seen && !isSimple {
			return nil, nil, wprest.Refuse(wprest.ErrInvalid, `The post has changed since a person let you read it. Send one edit a call, without "replace_all".`)
		}
		content, digest, err = passage.Fit(stored, edits)
		if fault, ok := errors.AsType[*passage.Error](err); ok {
			return nil, nil, wprest.Refuse(wprest.ErrInvalid, "%s", fault.Problem)
		}
		t.request.withheld = true
	}
	a.Digest = digest
	request := t.requestFor(write.With(wprest.Texts("content", content)))
	request.amendment, request.guard = a, stillHolds(stored)
	return request, nil, nil
}

// stillHolds is the guard of a write that was made from that content.
func stillHolds(content string) func(*snapshot.Snapshot) error {
	return func(now *snapshot.Snapshot) error {
		if now != nil && now.Text("content") != content {
			return errOvertaken
		}
		return nil
	}
}

// readToAmend returns the post's content as the agent may read it, and whether that is the markup as it is stored now.
// Reading the markup waits for a person where a capability such as edit_others_posts does. If the
// rendered content will do, and the agent can read that, the person is spared this second approval.
func (t *Task) readToAmend(ctx context.Context, route string, renderedWillDo bool) (read *Result, content string, isStored bool, err error) {
	rendered, raw := wprest.Get(route), readOfContent(route)
	verdict, err := t.findings.view.foresee(ctx, raw)
	visible := false
	if err == nil && verdict == enforce.Hold && renderedWillDo {
		visible, err = t.Permits(ctx, rendered)
	}
	if err != nil {
		return nil, "", false, err
	}
	if visible {
		read = t.Run(ctx, rendered)
		if shown := rawjson.At(read.Reply.Body, "content"); !rawjson.True(rawjson.At(shown, "protected")) {
			return read, rawjson.String(rawjson.At(shown, "rendered")), false, nil
		}
	}
	read = t.Run(ctx, raw)
	return read, rawjson.String(rawjson.At(read.Reply.Body, "content", "raw")), !read.Replayed, nil
}

func readOfContent(route string) *wprest.Call {
	return wprest.Get(route, "context", "edit", "_fields", "content.raw")
}

// storedContent looks a post's markup up as the user, who may see more than the agent.
func (v *view) storedContent(ctx context.Context, route string) (content string, found bool, err error) {
	status, body, err := v.objects.Look(ctx, readOfContent(route))
	return rawjson.String(rawjson.At(body, "content", "raw")), err == nil && status == http.StatusOK, err
}

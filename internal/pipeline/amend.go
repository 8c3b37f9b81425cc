package pipeline

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

const amendAttempts = 3

var errOvertaken = errors.New("someone has saved the post since its passage was found")

// An editor makes a write from a post as context=edit shows it.
type editor = func(stored jsontext.Value) (*wprest.Call, error)

// Amend sends the write with the content that the edits make of the stored post at its route. No other
// call through the gateway changes the post in between. The result is that of the last call that it made.
func (t *Task) Amend(ctx context.Context, write *wprest.Call, edits []passage.Edit) (_ *Result, err error) {
	listed, err := json.Marshal(edits)
	if err != nil {
		return nil, err
	}
	asked := write.With(wprest.Params{"edits": listed})
	edit := func(stored jsontext.Value) (*wprest.Call, error) {
		content, err := passage.Apply(rawjson.String(rawjson.At(stored, "content", "raw")), edits)
		if err != nil {
			return nil, wprest.Refuse(wprest.ErrInvalid, "%v", err)
		}
		return write.With(wprest.Texts("content", content)), nil
	}
	if t.lock, err = t.pipeline.lockObjects(ctx, t.Caller, nil, []*wprest.Call{asked}); err != nil {
		return nil, err
	}
	defer func() {
		t.lock.unlock()
		t.lock = nil
	}()
	if result := t.recallAmendment(ctx, asked); result != nil {
		return result, nil
	}
	for range amendAttempts {
		result, err := t.tryToAmend(ctx, asked, edit)
		if err != nil || result.Refusal == nil || !errors.Is(result.Refusal, errOvertaken) {
			return result, err
		}
	}
	return nil, refuse(enforce.SiteUnavailable, "Someone else keeps saving the post.")
}

// recallAmendment answers a repeat before the post is read, since the first has changed its passage.
// For any other amendment it returns nil, and records nothing.
func (t *Task) recallAmendment(ctx context.Context, asked *wprest.Call) *Result {
	p, request := t.pipeline, t.requestFor(asked)
	request.amendment = asked
	ctx, f := begin(ctx, request)
	defer f.end()

	err := p.stepsToRecall(ctx, f)
	if err == nil {
		return nil
	}
	request.ID = t.takeID()
	result := p.conclude(ctx, f, nil, err)
	p.remember(f, result, ctx.Err() == nil)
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

// tryToAmend tries the edit on what the agent may read before it tries it on the stored
// markup, so that whether it fits is no way to guess at what the agent may not.
func (t *Task) tryToAmend(ctx context.Context, asked *wprest.Call, edit editor) (*Result, error) {
	rendered := &wprest.Call{Method: http.MethodGet, Route: asked.Route}
	raw := rendered.With(wprest.Params{"context": rawjson.Quote("edit"), "_fields": rawjson.Quote("content.raw")})
	seen, isStored, err := t.readToAmend(ctx, rendered, raw)
	if err != nil || seen.Reply.Status != http.StatusOK {
		return seen, err
	}
	stored := jsontext.Value(seen.Reply.Body)
	write, err := edit(stored)
	if err != nil {
		return nil, err
	}
	if !isStored {
		var status int
		if status, stored, err = t.findings.view.objects.Look(ctx, raw); err != nil {
			return nil, err
		} else if status != http.StatusOK {
			return nil, enforce.UserCannotEdit()
		}
		if write, err = edit(stored); err != nil {
			return nil, err
		}
		t.request.withheld = true
	}

	request := t.requestFor(write)
	request.amendment = asked
	request.guard = func(now *snapshot.Snapshot) error {
		if now != nil && now.Text("content") != rawjson.String(rawjson.At(stored, "content", "raw")) {
			return errOvertaken
		}
		return nil
	}
	return t.run(ctx, request), nil
}

// readToAmend returns the post as the agent may read it, and whether that is the markup as it is stored now.
// It spares a person from approving the read as well as the edit, where the agent can read the post anyway.
func (t *Task) readToAmend(ctx context.Context, rendered, raw *wprest.Call) (seen *Result, isStored bool, err error) {
	verdict, err := t.findings.view.foresee(ctx, raw)
	visible := false
	if err == nil && verdict == enforce.Hold {
		visible, err = t.Permits(ctx, rendered)
	}
	if err != nil {
		return nil, false, err
	}
	if visible {
		if seen = t.Run(ctx, rendered); seen.Reply.Status != http.StatusOK {
			return seen, false, nil
		}
		if content := rawjson.At(seen.Reply.Body, "content"); !rawjson.True(rawjson.At(content, "protected")) {
			asRaw := rawjson.Object{{Name: "raw", Value: rawjson.Quote(rawjson.String(rawjson.At(content, "rendered")))}}
			seen.Reply.Body = rawjson.Object{{Name: "content", Value: asRaw.Value()}}.Value()
			return seen, false, nil
		}
	}
	seen = t.Run(ctx, raw)
	return seen, !seen.Replayed, nil
}

package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// Amend tries the change on what the agent may read before it tries it on the stored
// markup, so that whether it fits is no way to guess at what the agent may not.
func (b *toolbox) Amend(ctx context.Context, asked *wprest.Call, change func(jsontext.Value) (*wprest.Call, error)) (*tools.Reply, error) {
	x := b.message
	if err := b.lockObjects(ctx, x, []*wprest.Call{asked}); err != nil {
		return nil, err
	}
	defer x.unlock()
	x.holding = ceilingmap.Object(asked)
	if reply, err := b.recallAmendment(ctx, asked); reply != nil || err != nil {
		return reply, err
	}
	for range amendAttempts {
		if reply, err := b.tryToAmend(ctx, asked, change); !errors.Is(err, errOvertaken) {
			return reply, err
		}
	}
	return nil, refuse(enforce.SiteUnavailable, "Someone else keeps saving the post.")
}

const amendAttempts = 3

var errOvertaken = errors.New("someone has saved the post since its passage was found")

// tryToAmend returns errOvertaken if the content is no longer the one that it changed, just before the write.
func (b *toolbox) tryToAmend(ctx context.Context, asked *wprest.Call, change func(jsontext.Value) (*wprest.Call, error)) (*tools.Reply, error) {
	x := b.message
	view := &wprest.Call{Method: http.MethodGet, Route: asked.Route}
	edit := view.With(wprest.Params{"context": rawjson.Quote("edit"), "_fields": rawjson.Quote("content.raw")})
	seen, isStored, err := b.readToAmend(ctx, view, edit)
	if err != nil || seen.Status != http.StatusOK {
		return seen, err
	}
	stored := seen.Body
	write, err := change(stored)
	if err != nil {
		return nil, err
	}
	if !isStored {
		var status int
		if status, stored, err = x.Look(ctx, edit); err != nil {
			return nil, err
		} else if status != http.StatusOK {
			return nil, refuse(enforce.CapabilityNotPermitted, "The site does not let this agent's WordPress user edit the post.")
		}
		if write, err = change(stored); err != nil {
			return nil, err
		}
		x.withheld = true
	}
	amending := b.exchangeFor(write)
	amending.amendment = asked
	var overtaken bool
	amending.guard = func(now *snapshot.Snapshot) error {
		if overtaken = now != nil && now.Text("content") != rawjson.String(rawjson.At(stored, "content", "raw")); overtaken {
			return errOvertaken
		}
		return nil
	}
	reply, err := b.send(ctx, amending)
	if overtaken {
		return nil, errOvertaken
	}
	return reply, err
}

// recallAmendment answers a repeat before the post is read, since the first has changed its passage.
// For any other amendment it returns nil, and records nothing.
func (b *toolbox) recallAmendment(ctx context.Context, asked *wprest.Call) (*tools.Reply, error) {
	x := b.exchangeFor(asked)
	defer x.end()
	x.amendment = asked
	var err error
	if refused := b.rehearse(ctx, x, (*Gateway).authenticate, (*Gateway).read, (*Gateway).recall); refused != nil {
		err = refused
	} else if x.repeats == "" {
		return nil, nil
	}
	b.number(x)
	return b.replyOf(ctx, x, b.take(ctx, x, failWith(err)))
}

// readToAmend returns the post as the agent may read it, and whether that is the markup as it is stored now.
// It spares a person from approving the read as well as the edit, where the agent can read the post anyway.
func (b *toolbox) readToAmend(ctx context.Context, view, edit *wprest.Call) (seen *tools.Reply, isStored bool, err error) {
	verdict, err := b.foresee(ctx, edit)
	visible := false
	if err == nil && verdict == enforce.Hold {
		visible, err = b.Permits(ctx, view)
	}
	if err != nil {
		return nil, false, err
	}
	if visible {
		if seen, err = b.Do(ctx, view); err != nil || seen.Status != http.StatusOK {
			return seen, false, err
		}
		if content := rawjson.At(seen.Body, "content"); !rawjson.True(rawjson.At(content, "protected")) {
			asRaw := rawjson.Object{{Name: "raw", Value: rawjson.Quote(rawjson.String(rawjson.At(content, "rendered")))}}
			seen.Body = rawjson.Object{{Name: "content", Value: asRaw.Value()}}.Value()
			return seen, false, nil
		}
	}
	seen, err = b.Do(ctx, edit)
	return seen, err == nil && !seen.Replayed, err
}

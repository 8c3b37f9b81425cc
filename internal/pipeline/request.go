package pipeline

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file is what a door and the pipeline say to each other.

// Request is what a door hands in. The steps never change it.
type Request struct {
	ID    string
	Label Label
	// Base is the gateway's address, as this caller reaches it.
	Base   string
	Bearer string
	// Resource is the server that the request is to, as an access token names it, or "" for the rest of the gateway.
	// AnyResource is set for what the clients of every resource are sent to.
	Resource    string
	AnyResource bool
	// IdempotencyKey is the caller's name for this write, if it gave one.
	IdempotencyKey string
	// Arrive, unless nil, is told each time that the token has named its agent. Its error refuses the request.
	Arrive func(agent string) error
	// Read returns the call. It runs only for a caller who has been let in. A [Task] has none.
	Read func(*Caller) (*wprest.Call, error)
	// Unwrapper is nil unless the call may be a message that stands for another call.
	Unwrapper Unwrapper

	// channel is that of a call that was held.
	channel Channel
	// tool is the gateway's own tool that makes the call, or nil.
	tool *Tool
	// task is the one whose tool makes the call now. It has been counted against the rate limit.
	task *Task
	// amendment is nil unless the call's content is made from a stored post.
	amendment *amendment
	// withheld is set when the call's parameters hold stored text that its agent may not read.
	withheld bool
	// guard sees the call's object as late as can be before the write, and may stop it.
	guard func(*snapshot.Snapshot) error
	// person is the one on whose word the call runs: they accepted it, or they undo a change.
	person string
	// personID is their id in WordPress, if they signed in with it.
	personID int64
	accepted *acceptance
	// caller takes the place of a token for an undo and for an explanation.
	caller *Caller
}

// itemNumber is the place of a call in the batch as its agent sent it, of which a person may have left some out.
func (r *Request) itemNumber(i int) int {
	if r.accepted == nil {
		return i + 1
	}
	return r.accepted.kept.Number(i)
}

func (r *Request) isUndo() bool { return r.person != "" && r.accepted == nil }

// Label is all that the steps know of a request's door. It is only for the record.
type Label struct {
	Door audit.Door
	// Method and Path stand in for a call that could not be read.
	Method, Path string
	// ForwardedFor is the client that a proxy at RemoteAddr has named, or "".
	RemoteAddr, ForwardedFor string
}

// An Unwrapper finds the call that a message to a REST route stands for.
type Unwrapper interface {
	// Unwrap returns that call and its way to the site. For any other call it returns the call itself, and no channel.
	Unwrap(ctx context.Context, caller *Caller, sent *wprest.Call) (*wprest.Call, Channel, error)
	// Relabel corrects the label of a request that is such a message, or seems to be.
	Relabel(caller *Caller, label Label) Label
}

// A Channel takes a call to the site inside a request to another route.
type Channel interface {
	// Route is that other route.
	Route() string
	// Save returns what [Options.RestoreChannel] takes. It is stored with a held call.
	Save() jsontext.Value
	// Message describes a message that runs nothing, for the record. It is nil for one that runs an ability.
	Message() jsontext.Value
	// Open fails if the channel no longer leads to the call's ability. It returns other rules than the site's for a hidden one.
	Open(settings *config.Site, rules *ceilingmap.Map) (*ceilingmap.Map, error)
	// Advice completes two refusals: why a visitor cannot use the channel, and how to map an ability that the site hides.
	Advice() (visitor, hidden string)
	// Confirm has the site bear out that the channel leads to the ability that was judged.
	Confirm(ctx context.Context, client *site.Client) error
	// Local returns the reply to a message that the site need not hear of, or nil.
	Local() *site.Reply
	// Prepare returns the call's trip, or a reply of the site's that needs none.
	Prepare(ctx context.Context, client *site.Client, call *wprest.Call, writes bool) (*site.Trip, *site.Reply, error)
	// Shape gives a reply the status that REST would, and leaves out the tools that are not offered.
	// The effect is what the reply shows of a write.
	Shape(reply *site.Reply, writes bool, offers func(*ceilingmap.Tool) bool) (*site.Reply, site.Effect, error)
}

// Tool is one of the gateway's own, which makes calls for an agent.
type Tool struct {
	// Via describes it to curation.
	Via *ceilingmap.Tool
	// Least is what any use of it needs. It is nil for a held call, which is judged alone.
	Least *ceilingmap.Requirement
	// Narrow, unless nil, drops from a write what has changed since the tool looked. It returns nil if nothing is left.
	Narrow func(ctx context.Context, site ceilingmap.Lookup, write *wprest.Call) (*wprest.Call, error)
}

// Result is what became of a request. It has been recorded.
type Result struct {
	// Caller is nil if the token named no agent, and Call if none was read.
	Caller *Caller
	Call   *wprest.Call
	// Reply is the site's as the agent may see it, or else the refusal in WordPress's error shape.
	Reply *site.Reply
	// Refusal is nil unless the gateway answers in the site's place.
	Refusal *Refusal
	// Effect joins those of the request's writes.
	Effect site.Effect
	// Replayed marks the reply to an earlier request. Nothing was sent this time.
	Replayed bool
	// Repeatable is set where a repeat gets this reply, unless the reply reaches the caller.
	Repeatable bool
}

// A Recipient is the agent's side of a call whose reply is an HTTP response of its own.
type Recipient interface {
	// Write never fails, since a ReverseProxy would panic. Finish reports a failure.
	http.ResponseWriter
	// Render puts a result into the form that the door's clients expect.
	Render(*Result) *site.Reply
	// Finish ends the response, and reports whether it reached a caller who was still waiting.
	Finish() (delivered bool)
}

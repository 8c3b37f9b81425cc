// Package tools holds the gateway's own MCP tools, which make a site without abilities useful.
//
// A tool only translates: its arguments into REST calls, and their replies into a
// short answer. It reaches the site through [Gateway] alone, so each of its calls
// is judged, budgeted and recorded as if the agent had sent it over REST.
//
// To add a tool, define it in the list at the top of its family's file, or in a new file with
// a method of families, and give it a row in docs/reference/mcp.md. Its schema comes from the type of its arguments.
package tools

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// Tool is one built-in tool.
type Tool struct {
	// Name is as the configuration writes it, such as post.create.
	Name, Title, Description string
	// InputSchema is a JSON Schema with an object at its top.
	InputSchema jsontext.Value
	Write       bool
	Dangerous   bool
	// Overwrites marks a write that can replace or remove what is stored.
	Overwrites bool
	Idempotent bool
	// Needs lists the sets of capabilities, any of which makes the tool of some use.
	// An empty set suits everyone. With no set, the site lacks what the tool works on.
	Needs func(*ceilingmap.Map) [][]string
	// Run checks the arguments, which are a JSON object, and returns a value that encodes as one.
	Run func(ctx context.Context, gateway Gateway, arguments jsontext.Value) (any, error)
	// Recheck, if set, is given each write of the tool just before it is sent, which may be long after Run made it.
	// It returns the part that still fits what the site holds, or nil if none does.
	Recheck func(ctx context.Context, site ceilingmap.Lookup, write *wprest.Call) (*wprest.Call, error)
}

// Gateway acts for the agent that called a tool. Its errors are refusals, which a tool returns as they are.
type Gateway interface {
	// Site is what the site has said of itself.
	Site() *ceilingmap.Map
	// Do takes a call through the gateway. The reply may be an error of WordPress's.
	Do(ctx context.Context, call *wprest.Call) (*Reply, error)
	// Permits reports whether Do would run the call at once. It forwards and records nothing.
	Permits(ctx context.Context, call *wprest.Call) (bool, error)
	// Rehearse says whether a write would be held, or why it would be refused. It forwards and records nothing.
	Rehearse(ctx context.Context, write *wprest.Call) (held bool, refusal string)
	// Offers reports whether the agent is offered the ability.
	Offers(ability *ceilingmap.Tool) bool
	// Amend sends the write, which has no content, with the content that the edits make of the stored post
	// at its route. No other call through the gateway changes the post in between.
	Amend(ctx context.Context, write *wprest.Call, edits []passage.Edit) (*Reply, error)
	// Each runs do for each object in turn, and returns the tool's answer, which says what became of each.
	// do makes at most one write, and returns its error as it is. The writes that need a person wait as one approval, named by summary.
	// The error is also for an answer in which nothing was done, and the tool returns it as it is.
	Each(ctx context.Context, summary string, objects []Object, do func(ctx context.Context, i int) (any, error)) (any, error)
	// Prepare makes the calls that a post's write depends on, unless one of them would not run, or the write
	// with its edits would be refused. It does not send the write. With an error it returns the replies so far.
	Prepare(ctx context.Context, calls []*wprest.Call, write *wprest.Call, edits []passage.Edit) ([]*Reply, error)
	// Upload returns a call that carries the bytes as a file, within the gateway's limits.
	Upload(route, fileName string, content []byte, params wprest.Params) (*wprest.Call, error)

	// Identity is the reply of /_gateway/v1/whoami, and Approval that of /_gateway/v1/approvals/{id}.
	Identity(ctx context.Context) (jsontext.Value, error)
	Approval(ctx context.Context, id string) (jsontext.Value, error)
	// Changes lists at most limit of the agent's own writes, newest first. Unless before is "", they are older than that change.
	Changes(ctx context.Context, since time.Time, before string, limit int) ([]pipeline.Change, error)
}

// MostObjects is the most that [Gateway.Each] takes.
const MostObjects = 100

// Object names one of the objects that a tool changes. Type is a post type, a taxonomy or "comment".
type Object = pipeline.Object

// Reply is the site's answer, as the agent would get it over REST.
type Reply struct {
	Status int
	Header http.Header
	Body   jsontext.Value
	// Replayed marks the answer to an earlier, identical call. Nothing was sent this time.
	Replayed bool
	// Effect says whether a write changed the site.
	Effect site.Effect
}

// InputError is a fault in a tool's arguments. Nothing has been changed.
type InputError struct{ Problem string }

func (e *InputError) Error() string { return e.Problem }

// SiteError is WordPress's own refusal of a call.
type SiteError struct{ Reply *Reply }

func (e *SiteError) Error() string { return string(e.Reply.Body) }

// NotedError adds to an error what else the tool has done, or left undone.
type NotedError struct {
	Err  error
	Note string
}

func (e *NotedError) Error() string { return e.Err.Error() + " " + e.Note }

func (e *NotedError) Unwrap() error { return e.Err }

// families has an exported method for each family of tools, in that family's file.
// The compiler thus gathers them, and no list or registry has to.
type families struct{}

var catalog = sync.OnceValue(func() (all []*Tool) {
	for _, family := range reflect.ValueOf(families{}).Methods() {
		all = append(all, family.Interface().(func() []*Tool)()...)
	}
	slices.SortFunc(all, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	return all
})

// All returns the built-in tools, by name. They are shared, and must not be changed.
func All() []*Tool { return slices.Clone(catalog()) }

// Named returns the tool that the configuration knows by that name, or nil.
func Named(name string) *Tool {
	if at := slices.IndexFunc(catalog(), func(t *Tool) bool { return t.Name == name }); at >= 0 {
		return catalog()[at]
	}
	return nil
}

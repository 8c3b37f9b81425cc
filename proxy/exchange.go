package proxy

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// exchange is one request on its way through the steps, each of which fills in a part.
type exchange struct {
	id    string
	start time.Time
	setup *setup

	// From the door.
	door       audit.Door
	base       string // the gateway's address, as this caller reaches it
	remoteAddr string
	method     string // method and path stand in for a call that could not be read
	path       string
	bearer     string
	credential func(context.Context) (*authn.Token, error)
	read       func() (*wprest.Call, error)
	// unacceptable refuses the request whatever it asks, once its caller is known.
	unacceptable error
	// idempotencyKey is the caller's name for this write, if it gave one.
	idempotencyKey string
	// toolName is what a tools/call asks for, tool what that resolves to, and offer the decision on a built-in one.
	toolName string
	tool     *mcp.Tool
	offer    enforce.Decision
	// via is the built-in tool that makes the call, if one does.
	via *ceilingmap.Tool
	// counted is set when the call is part of a request that the rate limit has counted.
	counted bool
	// holding names an object whose lock the door has taken already.
	holding string
	// lockChecks fail once a lock that the call relies on has been lost.
	lockChecks []func() error
	// amendment is what the agent asked for, where the call was made from that and a stored post.
	amendment *wprest.Call
	// withheld is set when the call's parameters hold stored text that its agent may not read.
	withheld bool
	// adapter is set for a request that may be a message to the site's MCP Adapter.
	adapter *adapterDoor

	// operator is the person on whose word the call runs: one who accepted it, or who undoes a change.
	operator string
	accepted *acceptance
	// guard sees the call's object as late as can be before the write, and may stop it.
	guard func(*snapshot.Snapshot) error

	token   *authn.Token
	agent   *agent
	subject *enforce.Subject

	// call is what was sent, and items the calls that it stands for: itself, or a batch's.
	call    *wprest.Call
	items   []*item
	session *ceilingmap.Session
	unlock  func()
	visit   site.Visit
	// carrier is set for a call that travels through the MCP Adapter, and ties once it is resolved.
	carrier *adapter.Carrier
	ties    *adapter.Ties
	// fingerprint is the same for the same call again.
	fingerprint string
	// stored holds the objects of writes as they were found, by route.
	stored map[string]*snapshot.Snapshot
	// lookedLast is the route of the latest look-up.
	lookedLast string
	// approvalID names the approval that the call is held under, or answered from.
	approvalID string
	rateLeft   int

	// turn is held by a write, so that its repeats wait for it.
	turn *repeat.Turn
	// repeats is the id of the request whose result this one gets, in place of running.
	repeats string

	forwarded bool
	siteTime  time.Duration
	reply     *site.Reply
	cleanups  []func()
}

// item is one call, and what became of it.
type item struct {
	call        *wprest.Call
	requirement *ceilingmap.Resolved
	decision    enforce.Decision
	plan        *shape.Plan
	// reply is the item's own part of a batch's, or the whole reply.
	reply *site.Reply
	// raw is the body of that reply before it was shaped.
	raw jsontext.Value
	// turnedAway is set when the MCP Adapter answered without running the ability.
	turnedAway bool
	// leftTrace is set when the site seemed to refuse the write, and may have saved it all the same.
	leftTrace bool

	object *snapshot.Subject
	// spendID is set while the item holds units of a budget, and change while it has one in the journal.
	spendID   string
	change    *undo.Change
	snapshots *undo.Snapshots
}

func newExchange(s *setup, door audit.Door) *exchange {
	return &exchange{id: rand.Text(), start: time.Now(), setup: s, door: door, unlock: func() {}}
}

func (x *exchange) calls() []*wprest.Call {
	calls := make([]*wprest.Call, len(x.items))
	for i, it := range x.items {
		calls[i] = it.call
	}
	return calls
}

func (x *exchange) isBatch() bool { return len(x.items) > 0 && x.items[0].call != x.call }

func (x *exchange) writes() bool {
	return slices.ContainsFunc(x.items, func(it *item) bool { return it.requirement != nil && it.requirement.Write })
}

func (x *exchange) shaper() *shape.Shaper {
	return &shape.Shaper{Session: x.session, Subject: x.subject, Base: x.base, Offers: x.agent.offersFor(x.session.Map, x.token)}
}

// atEnd runs cleanup once the exchange has been recorded and answered.
func (x *exchange) atEnd(cleanup func()) { x.cleanups = append(x.cleanups, cleanup) }

func (x *exchange) end() {
	for _, cleanup := range slices.Backward(x.cleanups) {
		cleanup()
	}
}

// waitForSite counts the time until its result is called as the site's.
func (x *exchange) waitForSite() (done func()) {
	began := time.Now()
	return func() { x.siteTime += time.Since(began) }
}

// identify learns from the site who the agent acts as.
func (x *exchange) identify(ctx context.Context) error {
	defer x.waitForSite()()
	rules, err := x.agent.account.Rules(ctx, x.calls()...)
	if err == nil && x.carrier != nil {
		rules, err = x.retie(rules)
	}
	if err != nil {
		return err
	}
	x.subject = x.agent.subject(rules, x.token)
	x.session = rules.Begin(x, x.subject.CanAlone, x.start)
	x.session.Surplus = x.surplus()
	return nil
}

// Package approval keeps the calls that wait for a person.
//
// However many processes try, the store lets one take an approval out of pending.
// It is marked unknown before its call is sent, so a crash cannot lead to a second
// run, and only that process can put it back, knowing that the call did not run.
// Everything that an agent wrote is encrypted at rest.
package approval

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// Status is what has become of a held call.
type Status string

const (
	Pending  Status = "pending"
	Accepted Status = "accepted" // a person accepted it, and it ran
	Partial  Status = "partial"  // a batch or a set of which only some calls ran
	Rejected Status = "rejected"
	Expired  Status = "expired"
	Void     Status = "void"   // no longer permitted, or its object has changed
	Failed   Status = "failed" // accepted, but it did not succeed
	Unknown  Status = "unknown"
)

var (
	ErrNotFound  = errors.New("no approval has that id")
	ErrDecided   = errors.New("the approval is no longer pending")
	ErrNoFile    = errors.New("the approval has no file with that number, or has ended and so lost it")
	ErrPostponed = errors.New("it has not run, and stays pending")
	ErrFull      = errors.New("the agent has too much waiting for approval")
	ErrTooLarge  = errors.New("it is too large to wait for approval")
)

// Approval is the status and the heading of a held call. [Held] has the call itself.
type Approval struct {
	ID     string `json:"id"`
	Agent  string `json:"agent"`
	Status Status `json:"status"`
	// Running is set, and Status is still Pending, while the accepted call is under way.
	Running   bool      `json:"running,omitzero"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	DecidedBy string    `json:"decided_by,omitzero"`
	Heading
}

// Waits reports whether a person can still decide the approval.
func (a *Approval) Waits() bool { return a.Status == Pending && !a.Running }

// Heading is what lists and the agent are shown.
type Heading struct {
	Site         string     `json:"site"`
	ActingUserID int64      `json:"acting_user_id"`
	TokenID      string     `json:"token_id"`
	RequestID    string     `json:"request_id"`
	Door         audit.Door `json:"door"`
	Method       string     `json:"method"`
	Route        string     `json:"route"`
	// Summary is the sentence of the operator's preview, and Why the reason for the hold.
	Summary string `json:"summary"`
	Why     string `json:"why"`
	// Objects counts the members of a set. Set is a member's, and names its set.
	Objects int    `json:"objects,omitzero"`
	Set     string `json:"-"`
}

// Held is the call itself.
type Held struct {
	Call *wprest.Call `json:"call"`
	// Amendment is nil unless the call's content was made by replacing passages.
	Amendment *Amendment `json:"amendment,omitzero"`
	// Tool names the built-in tool that made the call, if one did.
	Tool string `json:"tool,omitzero"`
	// Channel is set for a call that travels to the site inside another request. Only its door can read it.
	Channel jsontext.Value `json:"carrier,omitzero"`
	// Claims are those of the token that asked, if an outside issuer made it.
	Claims string `json:"claims,omitzero"`
	// Base is the address under which the agent reached the gateway.
	Base string `json:"base"`
	// IdempotencyKey is the call's, if it had one. A repeat with that key is answered with the outcome until the key expires.
	IdempotencyKey string `json:"idempotency_key"`
	// Stored holds each item's object as the preview saw it.
	Stored []*snapshot.Snapshot `json:"stored"`
	// Lost counts, for each item, the other objects that its deletion was to take with it.
	Lost []int `json:"lost,omitzero"`
	// Extras are those of the call's [repeat.Meaning].
	Extras []string `json:"extras,omitzero"`
	// Members lists the calls of a set, which has no call of its own. Items describes those of a batch.
	Members []Member `json:"members,omitzero"`
	Items   []Item   `json:"items,omitzero"`
	// Preview is for the operator. AgentPreview is shorter, and has only what the agent may read.
	Preview      Preview       `json:"preview"`
	AgentPreview Preview       `json:"agent_preview"`
	For          repeat.Reader `json:"for"`
}

// Obstacle is what would keep a pending call from running if a person accepted it now.
type Obstacle struct {
	// Reason is "" if nothing would.
	Reason string
	// Final is set if accepting would void the approval. Otherwise it would stay pending.
	Final bool
}

// Effect ends a sentence about the call that the obstacle stops.
func (o Obstacle) Effect() string {
	if o.Final {
		return "can no longer run"
	}
	return "cannot run now"
}

// Outcome is how an approval ended, or why it is still pending although a person has accepted it.
type Outcome struct {
	// Reason is the operator's for a rejection, and otherwise the gateway's.
	Reason string `json:"reason"`
	// LeftOut marks the rejection of one change by a person who accepted the others.
	LeftOut bool `json:"left_out,omitzero"`
	// RequestID and Reply are set if the call was sent.
	RequestID string        `json:"request_id"`
	Reply     *site.Reply   `json:"reply"`
	For       repeat.Reader `json:"for"`
	// Unsure holds the [Result.Item] of each call that got an error, and may have saved something first.
	Unsure []int `json:"unsure,omitzero"`
}

package control

import (
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/wprest"
)

// Vouched is a call that would run with the credential of an agent's user, on a person's word.
type Vouched struct {
	Site, User string
	// Agent is "" for a call that no agent's ceiling binds, as an undo's is.
	Agent string
	Call  *wprest.Call
	// Channel is that of a held call, if it has one.
	Channel jsontext.Value
	// Amendment is set if the call's content is made anew, from the stored post, when it runs.
	Amendment *approval.Amendment
}

// Judged is the decision on whether a person could make a call, or an item of a batch, themselves.
type Judged struct {
	// Call is nil if the gateway could not make the call out.
	Call *wprest.Call
	// Missing is set if the call's object does not exist.
	Missing bool
	enforce.Decision
}

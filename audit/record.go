package audit

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// schemaVersion is that of the records which this release writes, and the newest that it reads.
const schemaVersion = 1

// Decision is what the gateway decided about a call.
type Decision string

// The decisions.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny"
	Hold  Decision = "hold"
)

// Phase is how far a forwarded call got. It is empty when nothing was forwarded.
type Phase string

// The phases. Running states an intent: only a later record says whether the write ran.
const (
	Running Phase = "running"
	Success Phase = "success"
	Error   Phase = "error"
	Unknown Phase = "unknown"
)

// Door is the way a call came in.
type Door string

// The doors.
const (
	REST     Door = "rest"
	Batch    Door = "batch"
	MCP      Door = "mcp"
	Operator Door = "operator"
)

// Principal is who made a call.
type Principal struct {
	AgentID      string `json:"effective_agent_id"`
	AuthSource   string `json:"auth_source"`
	ActingUserID int64  `json:"acting_user_id"`
}

// Lacking is every capability that a call lacks, by what withholds it: the agent's ceiling, its token's narrowing or its WordPress user.
type Lacking struct {
	Ceiling []string `json:"ceiling,omitempty"`
	Token   []string `json:"token,omitempty"`
	User    []string `json:"user,omitempty"`
}

// Record is one line of the log. The log sets SchemaVersion, Time and the chain's
// fields, whatever the caller put there, and bounds the rest.
type Record struct {
	SchemaVersion int `json:"schema_version"`
	// Time is when the log took the record, in UTC.
	Time      time.Time  `json:"time"`
	RequestID string     `json:"request_id,omitzero"`
	Decision  Decision   `json:"decision"`
	Reason    string     `json:"reason,omitzero"`
	Phase     Phase      `json:"phase,omitzero"`
	Site      string     `json:"site,omitzero"`
	Principal *Principal `json:"principal,omitzero"`
	TokenID   string     `json:"token_id,omitzero"`
	// ConnectedBy is the login of the person whose connection the token is.
	ConnectedBy string `json:"connected_by,omitzero"`
	Door        Door   `json:"door,omitzero"`
	Method      string `json:"method,omitzero"`
	Route       string `json:"route,omitzero"`

	AbilityName string `json:"ability_name,omitzero"`
	// Tool names the built-in tool that made the call.
	Tool                 string   `json:"tool,omitzero"`
	RequiredCapabilities []string `json:"required_capabilities,omitempty"`
	// Lacking is set if the call was refused for capabilities, or in observe mode would have been.
	Lacking *Lacking `json:"lacking,omitzero"`
	// Parameters is redacted and bounded.
	Parameters jsontext.Value `json:"parameters,omitzero"`
	Status     int            `json:"status,omitzero"`
	DurationMS float64        `json:"duration_ms"`
	// Detail is the cause, in words.
	Detail string `json:"detail,omitzero"`
	// Policy names the agent's policy that refused or held the call.
	Policy string `json:"policy,omitzero"`
	// Item is the call's place in a batch, from 1.
	Item int `json:"item,omitzero"`
	// Observed marks a call forwarded in observe mode although the policy refuses it; Reason says why.
	Observed bool `json:"observed,omitzero"`
	Write    bool `json:"write,omitzero"`
	// Count makes the record a summary of that many refusals, which came too fast to record
	// one by one. They share its Principal, Decision, Reason and Status.
	Count      int    `json:"count,omitzero"`
	RemoteAddr string `json:"remote_addr,omitzero"`
	// ForwardedFor is the client's address on the word of a proxy at RemoteAddr.
	ForwardedFor string `json:"forwarded_for,omitzero"`
	// Operator is who took Action, such as token.issue, or on whose word the call ran.
	Operator string `json:"operator,omitzero"`
	// OperatorUserID is that person's id on Site, if they signed in with WordPress. Operator is then their verified login.
	OperatorUserID int64  `json:"operator_user_id,omitzero"`
	Action         string `json:"action,omitzero"`
	// ApprovalID names the approval that the call was held under, run for or answered from.
	ApprovalID string `json:"approval_id,omitzero"`

	// Chain names the process's chain, and Seq is the record's place in it, from 1.
	Chain string `json:"chain,omitzero"`
	Seq   uint64 `json:"seq,omitzero"`
	// KeyID identifies the key. Only the first record of each file has it.
	KeyID string `json:"key_id,omitzero"`
	// Prev is the MAC of the record before. Only the first record of a chain's later files has it.
	Prev string `json:"prev,omitzero"`
	// PrevTime is that record's time, which shows whether retention may have removed it.
	PrevTime time.Time `json:"prev_time,omitzero"`
	// MAC covers the line and the MAC of the record before.
	MAC string `json:"mac,omitzero"`
}

// parseRecord reads one line of the log, without verifying it.
func parseRecord(line []byte) (Record, error) {
	var r Record
	err := json.Unmarshal(line, &r)
	switch {
	case r.SchemaVersion > schemaVersion:
		return Record{}, fmt.Errorf("the record has schema_version %d; read it with a newer gateway", r.SchemaVersion)
	case err != nil || r.SchemaVersion < 1:
		return Record{}, errNotARecord
	}
	return r, nil
}

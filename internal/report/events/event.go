// Package events tells webhooks what agents and operators did.
//
// Emitting an event never waits for the store or the network. Once stored, an
// event is sealed, and is delivered at least once, under one id, or dropped with
// a line in the log. Any number of processes may emit and deliver through one
// store. No webhook delays another. A webhook's URL is never stored or logged,
// and an agent's text reaches a receiver only as text.
package events

import (
	"strings"
	"time"

	"wp-agent-gateway/internal/text"
)

// Kind names what happened.
type Kind string

// The kinds of event. Their values are the names in a webhook's `events`.
const (
	Held     Kind = "held"
	Accepted Kind = "accepted"
	Rejected Kind = "rejected"
	// Executed is any forwarded write.
	Executed        Kind = "executed"
	Denied          Kind = "denied"
	BudgetExhausted Kind = "budget_exhausted"
	Suspended       Kind = "suspended"
)

// Event is one thing that happened. Fields that do not apply are empty.
type Event struct {
	Kind Kind
	// Site and Agent are names from the configuration, never from a request: floods are counted by them.
	Site, Agent string
	// Summary is one sentence, and may hold an agent's text.
	Summary string
	// Reason is from a fixed set for Denied and BudgetExhausted, and otherwise free text.
	Reason string

	RequestID, ApprovalID, Operator, Outcome string
}

// record is an event, or the summary of a flood of them, as it is stored.
type record struct {
	Event
	ID string
	At time.Time
	// Counts and Since are set for a summary. Counts is keyed by reason.
	Counts map[string]int
	Since  time.Time
}

// longestText keeps a sentence within a Slack block's 3,000 characters, however it is escaped.
const longestText = 500

// shorten cuts s to longestText characters, and lets go of the rest.
func shorten(s string) string {
	if head, rest := text.CutAfter(s, longestText); rest != "" {
		return strings.TrimSpace(head) + "…"
	}
	return s
}

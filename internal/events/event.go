// Package events tells webhooks what agents and operators did.
package events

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
	Kind        Kind
	Site, Agent string
	// Summary is one sentence, and may hold an agent's text.
	Summary                                          string
	Reason, RequestID, ApprovalID, Operator, Outcome string
}

package events

import (
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/internal/text"
)

// payload is the body that Standard Webhooks recommends.
type payload struct {
	Type      Kind      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      details   `json:"data"`
}

type details struct {
	Site       string         `json:"site,omitempty"`
	Agent      string         `json:"agent,omitempty"`
	Summary    string         `json:"summary"`
	Reason     string         `json:"reason,omitempty"`
	RequestID  string         `json:"request_id,omitempty"`
	ApprovalID string         `json:"approval_id,omitempty"`
	Operator   string         `json:"operator,omitempty"`
	Outcome    string         `json:"outcome,omitempty"`
	URL        string         `json:"url,omitempty"`
	Count      int            `json:"count"`
	Reasons    map[string]int `json:"reasons,omitempty"`
	Since      time.Time      `json:"since,omitzero"`
}

func standardBody(r record, consoleURL string) ([]byte, error) {
	return json.Marshal(payload{Type: r.Kind, Timestamp: r.At.UTC(), Data: details{
		Site: r.Site, Agent: r.Agent, RequestID: r.RequestID, ApprovalID: r.ApprovalID, Outcome: r.Outcome,
		Summary: text.Printable(r.Summary), Reason: text.Printable(r.Reason), Operator: text.Printable(r.Operator),
		URL:   r.link(consoleURL),
		Count: max(1, total(r.Counts)), Reasons: r.Counts, Since: r.Since.UTC(),
	}}, json.Deterministic(true))
}

// link is the console's page for the event, or "" when there is no console.
func (e Event) link(consoleURL string) string {
	switch {
	case consoleURL == "":
		return ""
	case e.ApprovalID != "":
		return consoleURL + "/approvals/" + url.PathEscape(e.ApprovalID)
	default:
		return consoleURL + "/agents"
	}
}

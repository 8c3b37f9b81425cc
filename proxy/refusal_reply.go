package proxy

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/site"
)

type refusalData struct {
	Status             int            `json:"status"`
	RequestID          string         `json:"request_id"`
	RequiredCapability string         `json:"required_capability,omitzero"`
	AbilityName        string         `json:"ability_name,omitzero"`
	BatchItem          int            `json:"batch_item,omitzero"`
	Field              string         `json:"field,omitzero"`
	Approval           *approvalView  `json:"approval,omitzero"`
	Outcome            audit.Phase    `json:"outcome,omitzero"`
	Parameters         jsontext.Value `json:"parameters"`
	ParametersRedacted bool           `json:"parameters_redacted"`
	Denial             struct {
		Allowed   bool             `json:"allowed"`
		Operation string           `json:"operation"`
		Reason    enforce.Reason   `json:"reason"`
		Principal *audit.Principal `json:"principal"`
	} `json:"denial"`
}

// reply writes the refusal in WordPress's error shape, so that its clients show it.
func (r *refusal) reply(x *exchange) *site.Reply {
	reply := &site.Reply{Status: r.status, Header: http.Header{}, Body: r.siteError, JSON: true}
	if r.asksToWait() {
		reply.Header.Set("Retry-After", fmt.Sprint(int64(r.wait()/time.Second)))
	}
	if r.siteError != nil {
		return reply
	}
	data := refusalData{Status: r.status, RequestID: x.id, RequiredCapability: r.lacking, Field: r.field, Approval: r.approval, Parameters: jsontext.Value("{}")}
	data.Denial.Operation, data.Denial.Reason, data.Denial.Principal = "rest_request", r.reason, x.principal()
	if r.item < len(x.items) {
		it := x.items[r.item]
		if data.ParametersRedacted = x.withheld; !x.withheld {
			data.Parameters, data.ParametersRedacted = x.parameters(it)
		}
		if data.AbilityName = it.abilityName(); data.AbilityName != "" {
			data.Denial.Operation = "tool_execution"
		}
		if x.isBatch() && it.decision.Reason == r.reason {
			data.BatchItem = r.item + 1
		}
	}
	if r.unknown {
		data.Outcome = audit.Unknown
	}
	code := "gateway_" + string(r.reason)
	if r.reason == enforce.CapabilityNotPermitted {
		code = "capability_denied"
	}
	reply.Body = encode(struct {
		Code    string      `json:"code"`
		Message string      `json:"message"`
		Data    refusalData `json:"data"`
	}{code, r.text(), data})
	return reply
}

// encode is for the gateway's own types, all of which have a JSON form.
func encode(value any) []byte {
	body, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return body
}

package pipeline

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

type refusalData struct {
	Status             int            `json:"status"`
	RequestID          string         `json:"request_id"`
	RequiredCapability string         `json:"required_capability,omitzero"`
	AbilityName        string         `json:"ability_name,omitzero"`
	BatchItem          int            `json:"batch_item,omitzero"`
	Field              string         `json:"field,omitzero"`
	Approval           *ApprovalView  `json:"approval,omitzero"`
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
func (r *Refusal) reply(f *findings) *site.Reply {
	reply := &site.Reply{Status: r.Status, Header: http.Header{}, Body: r.SiteError, JSON: true}
	if wait := r.Wait(); wait > 0 {
		reply.Header.Set("Retry-After", fmt.Sprint(int64(wait/time.Second)))
	}
	if r.SiteError != nil {
		return reply
	}

	data := refusalData{Status: r.Status, RequestID: f.request.ID, RequiredCapability: r.lacking, Field: r.field, Approval: r.Approval, Parameters: jsontext.Value("{}")}
	data.Denial.Operation, data.Denial.Reason, data.Denial.Principal = "rest_request", r.Reason, f.caller.principal()
	if items := f.items(); r.item < len(items) {
		it := items[r.item]
		data.AbilityName, data.ParametersRedacted = it.abilityName(), true
		if !f.request.withheld {
			data.Parameters, data.ParametersRedacted = f.parameters(it)
		}
		if data.AbilityName != "" {
			data.Denial.Operation = "tool_execution"
		}
		if f.isBatch() && f.decision(r.item).Reason == r.Reason {
			data.BatchItem = r.item + 1
		}
	}
	if r.Effect == site.MayHaveRun {
		data.Outcome = audit.Unknown
	}
	code := "gateway_" + string(r.Reason)
	if r.Reason == enforce.CapabilityNotPermitted {
		code = "capability_denied"
	}
	reply.Body = rawjson.Encode(struct {
		Code    string      `json:"code"`
		Message string      `json:"message"`
		Data    refusalData `json:"data"`
	}{code, r.Text(), data})
	return reply
}

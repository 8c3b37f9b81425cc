package tools

import (
	"context"
	"strings"
	"time"

	"wp-agent-gateway/internal/pipeline"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// maxQuoted bounds, in bytes, a reply of the site's that an answer quotes whole.
const maxQuoted = 8 << 10

func (families) OwnRecords() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "ops.recent_changes", Title: "List your recent changes", Needs: everyone,
			Description: "Lists the writes that you have made through this gateway, newest first, with their outcome and whether a person has undone them. " +
				"Use it to check whether something is already done. It shows nobody else's changes.",
		}, recentChanges),
		define(Tool{
			Name: "approval.status", Title: "Check an approval", Needs: everyone,
			Description: "Tells what became of a call of yours that was held for a person: pending, accepted, partial, rejected, expired, void, failed or unknown. " +
				"An accepted call has run, and its result is included: do not send it again. Of a partial one, items says what failed. You cannot approve anything yourself.",
		}, approvalStatus),
		define(Tool{
			Name: "system.ping", Title: "Check the connection", Needs: everyone,
			Description: "Checks that the site answers, and tells who you are: your capabilities, those that need approval, " +
				"what is left of your budgets, and when your token expires.",
		}, ping),
	}
}

type changeQuery struct {
	Hours   int    `json:"hours,omitzero" default:"24" min:"1" max:"8760" jsonschema:"How many hours to look back."`
	Before  string `json:"before,omitzero" jsonschema:"Where to go on: next_before of the last answer."`
	PerPage int    `json:"per_page,omitzero" default:"20" min:"1" max:"100" jsonschema:"The most changes to return."`
}

type changePage struct {
	Items      []pipeline.Change `json:"items"`
	NextBefore string            `json:"next_before,omitzero"`
}

func recentChanges(ctx context.Context, gateway Gateway, q changeQuery) (any, error) {
	if q.Before != "" && !strings.HasPrefix(q.Before, "chg_") {
		return nil, invalid(`"before" must be the id of a change, as next_before gives it. To look further back, raise "hours".`)
	}
	changes, err := gateway.Changes(ctx, time.Now().Add(-time.Duration(q.Hours)*time.Hour), q.Before, q.PerPage+1)
	if len(changes) > q.PerPage {
		return changePage{Items: changes[:q.PerPage], NextBefore: changes[q.PerPage-1].ID}, err
	}
	return changePage{Items: changes}, err
}

type approvalQuery struct {
	ID string `json:"id" min:"1" jsonschema:"The id of the approval, which starts with apr_."`
}

func approvalStatus(ctx context.Context, gateway Gateway, q approvalQuery) (any, error) {
	approval, err := gateway.Approval(ctx, q.ID)
	if err != nil {
		return nil, err
	}
	fields := rawjson.Members(approval)
	result := rawjson.Members(fields.Get("result"))
	if body := result.Get("body"); len(body) > maxQuoted {
		result.Replace("body", pick(body, postSummary+",code,message,deleted").Value())
		fields.Replace("result", with(result, "body_shortened", jsontext.Value("true")).Value())
	}
	return fields.Value(), nil
}

const siteSummary = "name,description,home,timezone_string,gmt_offset"

func describeSite() *wprest.Call { return get("/", "_fields", siteSummary) }

func ping(ctx context.Context, gateway Gateway, _ struct{}) (any, error) {
	identity, err := gateway.Identity(ctx)
	if err != nil {
		return nil, err
	}
	index, err := fetch(ctx, gateway, describeSite())
	if err != nil {
		return nil, err
	}
	answer := with(rawjson.Members(identity), "time", rawjson.Quote(time.Now().UTC().Format(time.RFC3339)))
	return with(answer, "wordpress", pick(index, siteSummary).Value()).Value(), nil
}

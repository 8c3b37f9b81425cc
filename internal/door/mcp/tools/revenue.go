package tools

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

const (
	salesRoute       = "/wc/v3/reports/sales"
	orderTotalsRoute = "/wc/v3/reports/orders/totals"
	viewReports      = "view_woocommerce_reports"
	salesSummary     = "total_sales,net_sales,total_orders,total_items,total_tax,total_shipping,total_refunds,total_discount"
	maxReportYears   = 10
)

func (families) Revenue() []*Tool {
	return []*Tool{define(Tool{
		Name: "wc.report.revenue", Title: "Report revenue", Needs: onRoute(http.MethodGet, salesRoute, viewReports),
		Description: "Reports WooCommerce's sales for a day, week, month or year, or between two dates, in the shop's currency and time zone. " +
			"It gives the totals, and a breakdown of the days with sales, or of the months for a long range.",
	}, reportRevenue)}
}

type revenueQuery struct {
	Period  string `json:"period,omitzero" enum:"day week month last_month year" jsonschema:"day is today, week the last seven days, month and year the current one so far. month unless dates are given."`
	DateMin string `json:"date_min,omitzero" jsonschema:"In place of period: the first day, such as 2030-01-01."`
	DateMax string `json:"date_max,omitzero" jsonschema:"The last day, at most ten years after date_min: today unless given."`
}

// call follows setup_report, which has no period for a day, reports today when given nothing, and ignores dates beside a period.
func (q revenueQuery) call() (*wprest.Call, error) {
	if q.DateMin == "" && q.DateMax == "" {
		if q.Period == "day" {
			return get(salesRoute), nil
		}
		return get(salesRoute, "period", cmp.Or(q.Period, "month")), nil
	}
	if q.Period != "" {
		return nil, invalid(`Send either "period", or "date_min" and "date_max", but not both.`)
	}
	first, err := time.Parse(time.DateOnly, q.DateMin)
	if err != nil {
		return nil, invalid(`"date_min" must be a day, such as 2030-01-31.`)
	}
	last := time.Now().AddDate(0, 0, 1) // it may be tomorrow in the shop
	if q.DateMax != "" {
		if last, err = time.Parse(time.DateOnly, q.DateMax); err != nil {
			return nil, invalid(`"date_max" must be a day, such as 2030-01-31.`)
		}
	}
	if last.Before(first) || last.After(first.AddDate(maxReportYears, 0, 0)) {
		return nil, invalid(`"date_max", or today without it, must be on or after "date_min", and at most %d years after it.`, maxReportYears)
	}
	return get(salesRoute, "date_min", q.DateMin, "date_max", q.DateMax), nil
}

func reportRevenue(ctx context.Context, gateway Gateway, q revenueQuery) (any, error) {
	call, err := q.call()
	if err != nil {
		return nil, err
	}
	reply, err := succeeded(gateway.Do(ctx, call))
	if err != nil {
		return nil, err
	}
	report := firstOf(reply.Body)
	if report == nil {
		return nil, &SiteError{Reply: reply}
	}
	shown := pick(report, salesSummary+",totals_grouped_by")
	spans := rawjson.Members(rawjson.At(report, "totals"))
	if len(spans) > 0 {
		shown = with(with(shown, "from", rawjson.Quote(spans[0].Name)), "to", rawjson.Quote(spans[len(spans)-1].Name))
	}
	var breakdown []jsontext.Value
	for _, span := range spans {
		if sales, _ := strconv.ParseFloat(rawjson.String(rawjson.At(span.Value, "sales")), 64); sales != 0 || rawjson.Int(rawjson.At(span.Value, "orders")) != 0 {
			breakdown = append(breakdown, slices.Concat(with(nil, "date", rawjson.Quote(span.Name)), pick(span.Value, "sales,orders,items")).Value())
		}
	}
	return with(shown, "breakdown", rawjson.Array(breakdown)).Value(), nil
}

// firstOf unwraps a report, which comes as a list of one.
func firstOf(list jsontext.Value) jsontext.Value {
	for element := range rawjson.Elements(list) {
		return element
	}
	return nil
}

func salesTotals(reports jsontext.Value) jsontext.Value {
	return pick(firstOf(reports), salesSummary).Value()
}

func ordersByStatus(totals jsontext.Value) jsontext.Value {
	var counts rawjson.Object
	for status := range rawjson.Elements(totals) {
		if slug, total := rawjson.String(rawjson.At(status, "slug")), rawjson.At(status, "total"); total != nil && counts.Get(slug) == nil {
			counts = with(counts, slug, total)
		}
	}
	return counts.Value()
}

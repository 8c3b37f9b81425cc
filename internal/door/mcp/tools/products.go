package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

const (
	productsRoute  = "/wc/v3/products"
	productsBatch  = productsRoute + "/batch"
	productSummary = "id,name,type,status,sku,price,regular_price,sale_price,on_sale,stock_status,stock_quantity,permalink"
	saleSummary    = "id,name,type,status,sku,regular_price," + saleFields
	saleFields     = "sale_price,date_on_sale_from_gmt,date_on_sale_to_gmt"
	readProducts   = "read_private_products"
	// maxBatch is WooCommerce's own limit, in check_batch_limit.
	maxBatch = 100
)

func (families) Products() []*Tool {
	reads := onRoute(http.MethodGet, productsRoute, readProducts)
	return []*Tool{
		define(Tool{
			Name: "wc.product.list", Title: "List products", Needs: reads,
			Description: "Lists or searches the shop's WooCommerce products, newest first, with their prices and stock. Variations are not listed.",
		}, listProducts),
		define(Tool{
			Name: "wc.product.find_missing_images", Title: "Find products without images", Needs: reads,
			Description: "Finds WooCommerce products that have no image. Variations are not checked. " + scanBound,
		}, findMissingImages),
		define(Tool{
			Name: "wc.product.list_expired_promotions", Title: "List expired sales", Needs: reads,
			Description: "Finds WooCommerce products that still carry a sale price although the sale has ended. wc-product-clear_expired_sales removes them. " +
				"The variations of variable products are not checked. " + scanBound,
		}, listExpiredSales),
		define(Tool{
			Name: "wc.product.clear_expired_sales", Title: "Clear expired sales", Write: true, Dangerous: true, Overwrites: true,
			Needs: onRoute(http.MethodPost, productsBatch, readProducts, "edit_products", "edit_others_products", "edit_published_products", "edit_private_products"),
			Description: "Removes the sale price and sale dates from the products that wc-product-list_expired_promotions finds. Regular prices and variations stay as they are. " +
				"One call reads at most 2,000 products and clears at most 100, and usually waits for one approval that lists them all. " +
				"Once approval-status says accepted, they are cleared: call again to learn whether any remain. " +
				"A sale that somebody changes in the meantime is left alone.",
			Recheck: keepUnchangedSales,
		}, clearExpiredSales),
	}
}

type productQuery struct {
	Search      string `json:"search,omitzero" jsonschema:"Words to find in the name or description."`
	SKU         string `json:"sku,omitzero" jsonschema:"Only the product with this SKU."`
	Status      string `json:"status,omitzero" enum:"any publish draft pending private" jsonschema:"any unless given."`
	StockStatus string `json:"stock_status,omitzero" enum:"instock outofstock onbackorder" jsonschema:"Only products with this stock status."`
	Category    int64  `json:"category,omitzero" min:"1" jsonschema:"Only products in the category with this id."`
	OnSale      *bool  `json:"on_sale,omitzero" jsonschema:"Only products that are on sale now, or only those that are not."`
	Paging
}

func listProducts(ctx context.Context, gateway Gateway, q productQuery) (any, error) {
	call := get(productsRoute, "_fields", productSummary, "search", q.Search, "sku", q.SKU, "status", q.Status,
		"stock_status", q.StockStatus, "category", digits(q.Category))
	if q.OnSale != nil {
		call.Params["on_sale"] = rawjson.Quote(fmt.Sprint(*q.OnSale))
	}
	return q.list(ctx, gateway, call, allVisible, picking(productSummary))
}

// findProducts reads the catalogue by id, so that pages stay put while products are added.
func (s Scanning) findProducts(ctx context.Context, gateway Gateway, fields string, enough int, matches func(rawjson.Object) bool) (report findings, err error) {
	variable := 0
	call := get(productsRoute, "_fields", fields, "orderby", "id", "order", "asc")
	report.progress, err = s.scan(ctx, gateway, call, maxScanPages, func(rows []jsontext.Value) (bool, error) {
		for _, row := range rows {
			product := rawjson.Members(row)
			if rawjson.String(product.Get("type")) == "variable" {
				variable++
			}
			if matches(product) {
				report.Items = append(report.Items, pick(row, fields).Value())
			}
		}
		return len(report.Items) >= enough, nil
	})
	if variable > 0 {
		report.NotChecked = fmt.Sprintf("Variations were not checked. Variable products among those read: %d.", variable)
	}
	return report, err
}

func findMissingImages(ctx context.Context, gateway Gateway, s Scanning) (any, error) {
	return s.findProducts(ctx, gateway, "id,name,type,status,sku,permalink,images", enoughFound, func(product rawjson.Object) bool {
		return string(product.Get("images")) == "[]"
	})
}

// hasExpiredSale goes by the end of the sale: on_sale is false for one that has ended, and for one that is yet to start.
func hasExpiredSale(product rawjson.Object) bool {
	return rawjson.String(product.Get("sale_price")) != "" && isBefore(product.Get("date_on_sale_to_gmt"), time.Now())
}

func listExpiredSales(ctx context.Context, gateway Gateway, s Scanning) (any, error) {
	return s.findProducts(ctx, gateway, saleSummary, enoughFound, hasExpiredSale)
}

// endOfSale empties what wc_scheduled_sales would.
type endOfSale struct {
	ID        int64  `json:"id"`
	SalePrice string `json:"sale_price"`
	From      string `json:"date_on_sale_from"`
	To        string `json:"date_on_sale_to"`
	// Was is for the person who approves, and for keepUnchangedSales. WooCommerce ignores it.
	Was jsontext.Value `json:"was"`
}

type clearance struct {
	Cleared []jsontext.Value `json:"cleared"`
	Failed  []jsontext.Value `json:"failed,omitzero"`
	progress
	NotChecked string `json:"not_checked,omitzero"`
	Note       string `json:"note,omitzero"`
}

func clearExpiredSales(ctx context.Context, gateway Gateway, s Scanning) (any, error) {
	found, err := s.findProducts(ctx, gateway, saleSummary, maxBatch+1, hasExpiredSale)
	if err != nil {
		return nil, err
	}
	result := clearance{progress: found.progress, NotChecked: found.NotChecked}
	if len(found.Items) == 0 {
		result.Note = "None of the products that were read has an expired sale. If an earlier call was approved, it has cleared them."
		return result, nil
	}
	if len(found.Items) > maxBatch {
		found.Items, result.Complete, result.NextPage = found.Items[:maxBatch], false, s.Page
		result.Stopped = fmt.Sprintf("More expired sales remain than one call clears. Call again with page %d.", s.Page)
	}
	reply, err := succeeded(gateway.Do(ctx, endSales(found.Items)))
	if err != nil {
		return nil, err
	}
	if reply.Replayed {
		// The sales have just been seen, so the earlier call's success says nothing of them.
		result.Failed, result.Complete = found.Items, false
		result.Note = "Nothing was sent: the same products were cleared or tried a short while ago, and have an expired sale all the same. Try again later, or tell a person."
		return result, nil
	}
	result.sort(found.Items, slices.Collect(rawjson.Elements(rawjson.At(reply.Body, "update"))))
	return result, nil
}

func endSales(products []jsontext.Value) *wprest.Call {
	var updates []endOfSale
	for _, product := range products {
		// The name is not stored, so markup in it must not get the call refused.
		name := shorten(strings.NewReplacer("<", "", ">", "").Replace(rawjson.String(rawjson.At(product, "name"))))
		was := with(pick(product, saleFields), "product", rawjson.Quote(name))
		updates = append(updates, endOfSale{ID: rawjson.Int(rawjson.At(product, "id")), Was: was.Value()})
	}
	return post(productsBatch, map[string]any{"update": updates})
}

// keepUnchangedSales drops the products whose sale is not the expired one that the write shows.
func keepUnchangedSales(ctx context.Context, site ceilingmap.Lookup, write *wprest.Call) (*wprest.Call, error) {
	updates := slices.Collect(rawjson.Elements(write.Params["update"]))
	var ids []int64
	for _, update := range updates {
		ids = append(ids, rawjson.Int(rawjson.At(update, "id")))
	}
	products, err := lookUpSales(ctx, site, ids)
	if err != nil {
		return nil, err
	}
	updates = slices.DeleteFunc(updates, func(update jsontext.Value) bool {
		product, was := products[rawjson.Int(rawjson.At(update, "id"))], rawjson.At(update, "was")
		differs := was != nil && !bytes.Equal(pick(product, saleFields).Value(), pick(was, saleFields).Value())
		return differs || !hasExpiredSale(rawjson.Members(product))
	})
	if len(updates) == 0 {
		return nil, nil
	}
	return write.With(wprest.Params{"update": rawjson.Array(updates)}), nil
}

// lookUpSales takes one page, unless a plugin makes the shop list more products than were asked for.
func lookUpSales(ctx context.Context, site ceilingmap.Lookup, ids []int64) (map[int64]jsontext.Value, error) {
	products := map[int64]jsontext.Value{}
	for page := int64(1); page <= maxScanPages && len(products) < len(ids); page++ {
		status, body, err := site.Look(ctx, get(productsRoute, "_fields", "id,"+saleFields, "include", joinIDs(ids),
			"orderby", "id", "order", "asc", "per_page", digits(rowsPerPage), "page", digits(page)))
		if err != nil {
			return nil, err
		}
		if status != http.StatusOK || body.Kind() != '[' {
			return nil, fmt.Errorf("the site did not list the products whose sales were to be cleared (status %d)", status)
		}
		rows := slices.Collect(rawjson.Elements(body))
		for _, row := range rows {
			if id := rawjson.Int(rawjson.At(row, "id")); slices.Contains(ids, id) {
				products[id] = row
			}
		}
		if len(rows) < rowsPerPage {
			break
		}
	}
	return products, nil
}

// sort reads each product's outcome: a batch succeeds even if every item of it fails.
func (c *clearance) sort(products, outcomes []jsontext.Value) {
	byID := map[int64]jsontext.Value{}
	for _, outcome := range outcomes {
		byID[rawjson.Int(rawjson.At(outcome, "id"))] = outcome
	}
	for _, product := range products {
		shown, outcome := pick(product, "id,name"), byID[rawjson.Int(rawjson.At(product, "id"))]
		if string(rawjson.At(outcome, "sale_price")) == `""` {
			c.Cleared = append(c.Cleared, shown.Value())
			continue
		}
		why := cmp.Or(rawjson.String(rawjson.At(outcome, "error", "message")), "The site did not confirm it, or its sale has just been changed.")
		c.Failed = append(c.Failed, with(shown, "error", rawjson.Quote(shorten(why))).Value())
	}
}

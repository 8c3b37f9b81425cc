package shape

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// Paging reads page and per_page as the list of abilities takes them.
func Paging(params wprest.Params) (page, perPage int, ok bool) {
	read := func(name string, fallback, most int64) int {
		n, isNumber := params.Int(name)
		if !params.Has(name) {
			n = fallback
		} else if !isNumber || n < 1 || n > most {
			ok = false
		}
		return int(n)
	}
	ok = true
	page, perPage = read("page", 1, 1_000_000), read("per_page", 50, 100)
	return page, perPage, ok
}

// curate takes the whole list of abilities, and answers as a site would that has only the offered ones.
func (s *Shaper) curate(p *Plan, whole *site.Reply) *site.Reply {
	var offered []jsontext.Value
	for ability := range rawjson.Elements(whole.Body) {
		if s.Subject.Offers(s.Session.ReadAbility(ability)) {
			offered = append(offered, ability)
		}
	}
	page, perPage, _ := Paging(p.call.Params)
	pages := (len(offered) + perPage - 1) / perPage
	header := http.Header{"Allow": {http.MethodGet}}
	header.Set("X-WP-Total", strconv.Itoa(len(offered)))
	header.Set("X-WP-TotalPages", strconv.Itoa(pages))
	if page > 1 {
		header.Add("Link", fmt.Sprintf(`<%s?page=%d>; rel="prev"`, p.call.Route, page-1))
	}
	if page < pages {
		header.Add("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, p.call.Route, page+1))
	}
	rows := offered[min((page-1)*perPage, len(offered)):min(page*perPage, len(offered))]
	if fields := p.call.Params.List("_fields"); len(fields) > 0 {
		for i, row := range rows {
			rows[i] = onlyFields(row, fields)
		}
	}
	return &site.Reply{Status: http.StatusOK, Header: header, Body: rawjson.Array(rows), JSON: true}
}

// onlyFields is rest_filter_response_fields, for rows that had to be fetched whole.
func onlyFields(value jsontext.Value, fields []string) jsontext.Value {
	if value.Kind() != '{' {
		return value
	}
	var kept rawjson.Object
	for _, member := range rawjson.Members(value) {
		var within []string
		for _, field := range fields {
			if rest, ok := strings.CutPrefix(field, member.Name+"."); ok {
				within = append(within, rest)
			}
		}
		if slices.Contains(fields, member.Name) {
			kept = append(kept, member)
		} else if within != nil {
			kept = append(kept, rawjson.Member{Name: member.Name, Value: onlyFields(member.Value, within)})
		}
	}
	return kept.Value()
}

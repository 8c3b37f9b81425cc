package wprest

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// MaxNesting is PHP's max_input_nesting_level, past which it drops a parameter.
const MaxNesting = 64

// maxPairs lies below max_input_vars, 1,000, past which PHP silently drops pairs. The rest are the gateway's own.
const maxPairs = 990

// NonceParam makes each GET's URL unique, so that no page cache can answer it,
// nor hand its answer to anyone else.
const NonceParam = "_gateway"

// pair is one name=value of a query or a form, unescaped.
type pair struct{ name, value string }

// maxNameBytes bounds the names of one parameter's pairs, each of which repeats all the keys above it.
const maxNameBytes = 64 << 10

var errNoPairs = errors.New("a query has only strings, and no empty array")

// FitsQuery returns an error unless a query can carry the parameter so that PHP reads the same value.
// The error is an [ErrTooLarge] if only its size is in the way.
func FitsQuery(name string, value jsontext.Value) error {
	_, err := pairsOf(name, value)
	return err
}

// pairsOf writes a parameter as pairs, if PHP would read the same value from
// them. It fails with errNoPairs or ErrTooLarge.
func pairsOf(name string, value jsontext.Value) ([]pair, error) {
	if !isPlainName(name) {
		return nil, errNoPairs
	}
	w := pairWriter{room: maxNameBytes}
	if err := w.add(name, value, MaxNesting); err != nil {
		return nil, err
	}
	return w.pairs, nil
}

type pairWriter struct {
	pairs []pair
	room  int
}

func (w *pairWriter) add(name string, value jsontext.Value, depth int) error {
	w.room -= len(name)
	if w.room < 0 || len(w.pairs) == maxPairs {
		return errTooManyPairs()
	}
	if value.Kind() == '"' {
		w.pairs = append(w.pairs, pair{name, rawjson.String(value)})
		return nil
	}
	children := entries(value)
	if len(children) == 0 || depth == 0 || value.Kind() == '{' && isList(children) {
		return errNoPairs
	}
	for _, child := range children {
		if !isPlainKey(child.Name) {
			return errNoPairs
		}
		if err := w.add(name+"["+child.Name+"]", child.Value, depth-1); err != nil {
			return err
		}
	}
	return nil
}

// errTooManyPairs refuses a call that PHP would cut short.
func errTooManyPairs() error {
	return Refuse(ErrTooLarge, "This call must reach WordPress as pairs, and has more than %d of them, or too long names.", maxPairs)
}

// encodePairs writes a query, in the pairs' order.
func encodePairs(pairs []pair) string {
	var query strings.Builder
	for i, p := range pairs {
		if i > 0 {
			query.WriteByte('&')
		}
		query.WriteString(url.QueryEscape(p.name) + "=" + url.QueryEscape(p.value))
	}
	return query.String()
}

// Query writes the parameters for a link, with numbers and booleans as their
// text. It leaves out those that a query cannot hold.
func (p Params) Query() string {
	var all []pair
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pairs, _ := pairsOf(name, scalarsAsText(p[name]))
		if len(all)+len(pairs) <= maxPairs {
			all = append(all, pairs...)
		}
	}
	return encodePairs(all)
}

func scalarsAsText(value jsontext.Value) jsontext.Value {
	if text, ok := ScalarText(value); ok {
		return rawjson.Quote(text)
	}
	return MapEntries(value, func(entry rawjson.Member) jsontext.Value { return scalarsAsText(entry.Value) })
}

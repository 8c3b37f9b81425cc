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

// MaxPairs lies below max_input_vars, 1,000, past which PHP silently drops pairs. The rest are the gateway's own.
const MaxPairs = 990

// NonceParam makes each GET's URL unique, so that no page cache can answer it,
// nor hand its answer to anyone else.
const NonceParam = "_gateway"

// Pair is one name=value of a query or a form, unescaped.
type Pair struct{ Name, Value string }

// maxNameBytes bounds the names of one parameter's pairs, each of which repeats all the keys above it.
const maxNameBytes = 64 << 10

var errUnspellable = errors.New("a query has only strings, and no empty array")

// Spell writes a parameter as pairs, if PHP would read the same value from
// them. It fails with errUnspellable or ErrTooLarge.
func Spell(name string, value jsontext.Value) ([]Pair, error) {
	if !isPlainName(name) {
		return nil, errUnspellable
	}
	s := speller{room: maxNameBytes}
	if err := s.add(name, value, MaxNesting); err != nil {
		return nil, err
	}
	return s.pairs, nil
}

type speller struct {
	pairs []Pair
	room  int
}

func (s *speller) add(name string, value jsontext.Value, depth int) error {
	if s.room -= len(name); s.room < 0 || len(s.pairs) == MaxPairs {
		return TooManyPairs()
	}
	if value.Kind() == '"' {
		s.pairs = append(s.pairs, Pair{name, rawjson.String(value)})
		return nil
	}
	children := Entries(value)
	if len(children) == 0 || depth == 0 || value.Kind() == '{' && isList(children) {
		return errUnspellable
	}
	for _, child := range children {
		if !isPlainKey(child.Name) {
			return errUnspellable
		}
		if err := s.add(name+"["+child.Name+"]", child.Value, depth-1); err != nil {
			return err
		}
	}
	return nil
}

// TooManyPairs refuses a call that PHP would cut short.
func TooManyPairs() error {
	return Refuse(ErrTooLarge, "This call must reach WordPress as pairs, and has more than %d of them, or too long names.", MaxPairs)
}

// EncodePairs writes a query, in the pairs' order.
func EncodePairs(pairs []Pair) string {
	var query strings.Builder
	for i, p := range pairs {
		if i > 0 {
			query.WriteByte('&')
		}
		query.WriteString(url.QueryEscape(p.Name) + "=" + url.QueryEscape(p.Value))
	}
	return query.String()
}

// Query writes the parameters for a link, with numbers and booleans as their
// text. It leaves out those that a query cannot hold.
func Query(params map[string]jsontext.Value) string {
	var all []Pair
	for _, name := range slices.Sorted(maps.Keys(params)) {
		pairs, _ := Spell(name, scalarsAsText(params[name]))
		if len(all)+len(pairs) <= MaxPairs {
			all = append(all, pairs...)
		}
	}
	return EncodePairs(all)
}

func scalarsAsText(value jsontext.Value) jsontext.Value {
	if text, ok := ScalarText(value); ok {
		return rawjson.Quote(text)
	}
	return MapEntries(value, func(entry rawjson.Member) jsontext.Value { return scalarsAsText(entry.Value) })
}

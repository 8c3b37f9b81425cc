package wprest

import (
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// form collects the name=value pairs of a query, a form or a multipart body
// into the nested arrays that PHP would make of them.
type form struct {
	limits Limits
	pairs  int
	root   node
}

// node is a string, or a PHP array when children is not nil.
type node struct {
	text     string
	keys     []string
	children map[string]*node
	next     int64 // the index that [] takes
	// unsure is set by a negative or huge index, after which that depends on PHP's version and word size.
	unsure bool
}

// ReadPairs reads a query, or the body of a form.
func ReadPairs(encoded string, limits Limits) (Params, error) {
	f := form{limits: limits}
	for text := range strings.SplitSeq(encoded, "&") {
		if text == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(text, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return nil, Refuse(ErrInvalid, "The parameter %.80q has a %% that starts no escape. Write a percent sign as %%25.", shown(rawName))
		}
		if err := f.add(name, value); err != nil {
			return nil, err
		}
	}
	return f.params(), nil
}

// count charges one pair to the limit, as PHP does for a file too.
func (f *form) count() error {
	f.pairs++
	if f.pairs > f.limits.Pairs {
		return Refuse(ErrTooLarge, "The request has more than %d query or form pairs (limits.pairs). Send a JSON body instead.", f.limits.Pairs)
	}
	return nil
}

// add takes one pair, unescaped.
func (f *form) add(name, value string) error {
	if err := f.count(); err != nil {
		return err
	}
	if !utf8.ValidString(name) || !utf8.ValidString(value) {
		return Refuse(ErrInvalid, "The parameter %.80q is not UTF-8 text.", shown(name))
	}
	keys, err := splitName(name, f.limits)
	if err != nil {
		return err
	}
	at := &f.root
	for i, key := range keys {
		if key == "" && at.unsure {
			return Refuse(ErrAmbiguous, "The parameter %.80q follows a negative or huge index, so PHP versions number it differently. Write its index out.", name)
		}
		child, existed := at.child(key)
		isLeaf := i == len(keys)-1
		if existed && (isLeaf != (child.children == nil) || isLeaf && child.text != value) {
			return Refuse(ErrAmbiguous, "The parameter %.80q is given twice with different values. Send it once, or as %.80s[] for a list.", name, keys[0])
		}
		at = child
	}
	at.text = value
	return nil
}

// splitName takes a[b][] apart, and refuses a name that
// php_register_variable_ex would change or cut.
func splitName(name string, limits Limits) ([]string, error) {
	base, rest, nested := strings.Cut(name, "[")
	keys := []string{base}
	plain := isPlainName(base)
	for nested && plain {
		var key string
		key, rest, plain = strings.Cut(rest, "]")
		rest, nested = strings.CutPrefix(rest, "[")
		plain = plain && (key == "" || isPlainKey(key)) && (nested || rest == "")
		keys = append(keys, key)
		if len(keys) > limits.Depth {
			return nil, limits.tooDeep()
		}
	}
	if isJSONText(name) {
		return nil, Refuse(ErrAmbiguous, "A query or form holds what looks like JSON. Send JSON as the body, with Content-Type: application/json.")
	}
	if !plain {
		return nil, Refuse(ErrAmbiguous, "PHP would rewrite the parameter name %.80q. Use no blank, dot or unmatched bracket in a name.", shown(name))
	}
	return keys, nil
}

func isPlainName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`.[]{"`, r) })
}

// isJSONText finds JSON that was sent as a form, and so became a name, secrets and all.
func isJSONText(name string) bool {
	base, _, _ := strings.Cut(name, "[")
	return strings.ContainsAny(base, `{"`) || strings.Trim(base, " \t\r\n'") == "" && strings.ContainsAny(name, `{"`)
}

// shown is as much of a name as an error may quote.
func shown(name string) string {
	if at := strings.IndexAny(name, `{"`); at >= 0 {
		return name[:at] + "…"
	}
	return name
}

// isPlainKey is false also for a lone blank, which PHP reads as [].
func isPlainKey(key string) bool {
	return strings.TrimSpace(key) != "" && !strings.ContainsAny(key, "[]\x00")
}

// child returns the entry under key, or a new one. The empty key appends.
func (n *node) child(key string) (child *node, existed bool) {
	if key == "" {
		key = strconv.FormatInt(n.next, 10)
	}
	if child, existed = n.children[key]; existed {
		return child, true
	}
	if number := strings.TrimPrefix(key, "-"); IsDigits(number) && number == Unpadded(number) {
		index, err := strconv.ParseUint(key, 10, 30)
		n.next, n.unsure = max(n.next, int64(index)+1), n.unsure || err != nil
	}
	if n.children == nil {
		n.children = map[string]*node{}
	}
	child = &node{}
	n.keys, n.children[key] = append(n.keys, key), child
	return child, false
}

func (f *form) params() Params {
	params := make(Params, len(f.root.keys))
	for name, child := range f.root.children {
		params[name] = child.value()
	}
	return params
}

func (n *node) value() jsontext.Value {
	if n.children == nil {
		return rawjson.Quote(n.text)
	}
	object := make(rawjson.Object, len(n.keys))
	values := make([]jsontext.Value, len(n.keys))
	for i, key := range n.keys {
		values[i] = n.children[key].value()
		object[i] = rawjson.Member{Name: key, Value: values[i]}
	}
	if isList(object) {
		return rawjson.Array(values)
	}
	return object.Value()
}

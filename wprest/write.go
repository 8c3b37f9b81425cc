package wprest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

const (
	// Web servers refuse a request line past about 8 KiB.
	maxLineBytes = 8000
	// Past this, what can go in the body does.
	maxQueryBytes = 4000
)

// safeInPath matches the routes that no server or proxy can rewrite into another route, or into a script's path.
// A template's id has two slashes in a row, and WordPress reads it the same with one.
var safeInPath = regexp.MustCompile(`^(/wp/v2/template(s|-parts)/[\w.-]+/)?(/([\w.~:@,=+-]|%[89a-fA-F][[:xdigit:]]|%20)+)+$|^/$`)

// namesAFile matches the routes that a network's rewrite rules would serve as files, once they have cut the first segment off.
var namesAFile = regexp.MustCompile(`(?i)\.php|/wp-(admin|content|includes)`)

// Request writes the call afresh, with its route in the query. endpoint is the root of the site's API,
// as in https://example.com/wp-json/, or its front controller, as in https://example.com/index.php.
//
// Only a read goes as a real GET. Everything else is a POST with _method,
// which no host blocks, no cache answers and no transport repeats. Set writes
// for a GET that changes something.
func (c *Call) Request(ctx context.Context, endpoint string, writes bool) (*http.Request, error) {
	return c.requestAt(ctx, endpoint+"?rest_route="+escapeRoute(c.Route)+"&", writes)
}

// RequestInPath is Request for a host that refuses rest_route: the route follows root, if that is safe.
func (c *Call) RequestInPath(ctx context.Context, root string, writes bool) (*http.Request, error) {
	if !safeInPath.MatchString(c.Route) || namesAFile.MatchString(c.Route) {
		return c.Request(ctx, root, writes)
	}
	return c.requestAt(ctx, root+c.Route[1:]+"?", writes)
}

// requestAt takes an address that ends where a query's next pair can follow.
func (c *Call) requestAt(ctx context.Context, address string, writes bool) (*http.Request, error) {
	query, rest, err := c.place()
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	body, size, err := c.body(rest, header)
	if err != nil {
		return nil, err
	}
	method := c.Method
	if method == http.MethodHead {
		// A reply is judged by its body, which HEAD would leave out.
		method = http.MethodGet
	}
	realMethod := http.MethodPost
	if method == http.MethodGet && body == nil && !writes {
		realMethod, query = http.MethodGet, slices.Insert(query, 0, pair{NonceParam, rand.Text()})
	} else if method != http.MethodPost {
		query = slices.Insert(query, 0, pair{"_method", method})
	}
	target := strings.TrimRight(address+encodePairs(query), "?&")
	request, err := http.NewRequestWithContext(ctx, realMethod, target, body)
	if err != nil {
		return nil, fmt.Errorf("writing the request: %w", err)
	}
	request.Header, request.ContentLength = header, size
	return request, nil
}

func escapeRoute(route string) string {
	if !strings.ContainsFunc(route, func(r rune) bool { return r > '~' || r != '/' && !isUnreserved(byte(r)) }) { //nolint:gosec // It is ASCII.
		return route
	}
	return strings.ReplaceAll(url.QueryEscape(route), "%2F", "/")
}

// place divides the parameters between the query and the body.
func (c *Call) place() (query []pair, body rawjson.Object, err error) {
	if len(c.Params) == 0 {
		return nil, nil, nil
	}
	rawFile := len(c.Files) == 1 && c.Files[0].Field == ""
	prefersQuery := c.Reads() || c.Method == http.MethodDelete
	size := 0
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		value := c.Params[name]
		// WordPress takes these from the query alone.
		queryOnly := rawFile || slices.Contains(c.InQuery, name) || name == "_embed" || name == "_locale" || prefersQuery && (name == "input" || name == "password")
		if queryOnly || prefersQuery {
			pairs, err := pairsOf(name, value)
			if err == nil && len(query)+len(pairs) > maxPairs {
				err = errTooManyPairs()
			}
			if queryOnly && errors.Is(err, ErrTooLarge) {
				return nil, nil, err
			}
			more := len(encodePairs(pairs))
			if err == nil && (queryOnly || size+more <= maxQueryBytes) {
				query, size = append(query, pairs...), size+more
				continue
			}
		}
		body = append(body, rawjson.Member{Name: name, Value: value})
	}
	if size > maxLineBytes {
		return nil, nil, Refuse(ErrTooLarge, "This call must reach WordPress in the query, and takes more than the %d bytes that web servers allow there.", maxLineBytes)
	}
	return query, body, nil
}

func (c *Call) body(params rawjson.Object, header http.Header) (io.Reader, int64, error) {
	if len(c.Files) == 0 {
		if len(params) == 0 && (!c.EmptyJSON || c.isCore()) {
			return nil, 0, nil
		}
		header.Set("Content-Type", "application/json")
		body := []byte(params.Value())
		if len(params) > 0 && !c.isCore() {
			body = listOrObject(params)
		}
		return bytes.NewReader(body), int64(len(body)), nil
	}
	var fields []pair
	for _, member := range params {
		pairs, err := pairsOf(member.Name, member.Value)
		if errors.Is(err, ErrTooLarge) {
			return nil, 0, err
		} else if err != nil {
			return nil, 0, Refuse(ErrInvalid, "The parameter %.80q cannot travel beside a file.", member.Name)
		}
		fields = append(fields, pairs...)
	}
	if len(fields)+len(c.Files) > maxPairs {
		return nil, 0, errTooManyPairs()
	}
	first := c.Files[0]
	if first.MD5 != "" {
		header.Set("Content-MD5", first.MD5)
	}
	if first.Field == "" {
		// Never the caller's type: labelled as a form or as JSON, the file's
		// bytes would be read as parameters.
		header.Set("Content-Type", binaryType)
		header.Set("Content-Disposition", `attachment; filename="`+first.Name+`"`)
		return first.Reader(), first.Size, nil
	}
	return multipartBody(fields, c.Files, header)
}

// listOrObject writes parameters named 0, 1, 2… as the list that they came as, in its order.
func listOrObject(params rawjson.Object) []byte {
	values := make([]jsontext.Value, len(params))
	for _, member := range params {
		i, err := strconv.Atoi(member.Name)
		if err != nil || i < 0 || i >= len(values) || strconv.Itoa(i) != member.Name {
			return params.Value()
		}
		values[i] = member.Value
	}
	return rawjson.Array(values)
}

// multipartBody streams the files from disk, and knows its length beforehand
// because PHP-FPM needs that.
func multipartBody(fields []pair, files []File, header http.Header) (io.Reader, int64, error) {
	boundary := rand.Text()
	header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
	var pieces []io.Reader
	var size int64
	text := func(format string, args ...any) {
		piece := fmt.Sprintf(format, args...)
		pieces, size = append(pieces, strings.NewReader(piece)), size+int64(len(piece))
	}
	const partStart = "--%s\r\nContent-Disposition: form-data; name=\"%s\""
	for _, field := range fields {
		if strings.ContainsFunc(field.name, func(r rune) bool { return r < ' ' || r == 0x7f || r == '"' || r == '\\' || r == ';' || r == '\'' }) {
			return nil, 0, Refuse(ErrInvalid, "The parameter %.80q cannot travel beside a file.", field.name)
		}
		text(partStart+"\r\n\r\n%s\r\n", boundary, field.name, field.value)
	}
	for _, file := range files {
		text(partStart+"; filename=\"%s\"\r\nContent-Type: %s\r\n\r\n", boundary, file.Field, file.Name, file.Type)
		pieces, size = append(pieces, file.Reader()), size+file.Size
		text("\r\n")
	}
	text("--%s--\r\n", boundary)
	return io.MultiReader(pieces...), size, nil
}

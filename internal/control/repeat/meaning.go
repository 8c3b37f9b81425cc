package repeat

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Meaning is equal for calls that would do the same, whatever their door, token and spelling.
// It is looser than a fingerprint, so it may be used to refuse a call, but never to answer one with another's result.
type Meaning struct {
	// ID covers the route, the method and the parameters that the site declares.
	ID string
	// Extras has a hash of each value that is null or not declared, but that the site may read all the same.
	Extras []string
}

// Repeats reports whether the meaning is an earlier one with the same ID and those extras, or only adds to it.
func (m Meaning) Repeats(extras []string) bool {
	return !slices.ContainsFunc(extras, func(extra string) bool {
		_, found := slices.BinarySearch(m.Extras, extra)
		return !found
	})
}

// Judged is a call with what the gateway knows of its route.
type Judged struct {
	Call        *wprest.Call
	Requirement *ceilingmap.Requirement
	// Declares reports whether the route is known to take a parameter.
	Declares func(param string) bool
	// HasRule reports whether the operator has said that a plugin reads a parameter on core's routes.
	HasRule func(param string) bool
}

// Meaning returns the meaning of one call, or of the items of a batch.
func (r *Repeats) Meaning(site string, calls ...Judged) (meaning Meaning) {
	hash := hmac.New(sha256.New, r.state.FingerprintKey)
	for i, j := range calls {
		// Stored approvals are found by this hash, so its first word must not change.
		fmt.Fprintf(hash, "deed %q %q %q\n", site, slices.Sorted(slices.Values(j.Requirement.Methods)), plainRoute(j.Call.Route))
		for _, file := range j.Call.Files {
			fmt.Fprintf(hash, "%q %s\n", file.Name, file.SHA256)
		}
		declared, extras := j.split()
		writeMembers(hash, declared)
		meaning.Extras = appendExtras(meaning.Extras, [sha256.Size]byte{byte(i)}, extras)
	}
	meaning.ID = hex.EncodeToString(hash.Sum(nil))
	slices.Sort(meaning.Extras)
	return meaning
}

// split leaves out the parameters that surely mean nothing, and divides the others by whether they are declared.
func (j Judged) split() (declared, extras rawjson.Object) {
	params := plainParams(j.Call)
	if tool := j.Requirement.Tool; tool != nil {
		// An ability is given nothing but its input.
		input := params.Get("input")
		if input.Kind() == '{' {
			declared, extras = splitBySchema(input, tool.InputSchema)
			input = declared.Value()
		}
		if wprest.IsEmpty(input) {
			return nil, extras
		}
		return rawjson.Object{{Name: "input", Value: input}}, extras
	}
	for _, param := range params {
		switch known := j.Declares(param.Name); {
		// WordPress takes most nulls for absent, but some for a reset.
		case known && param.Value.Kind() != 'n':
			declared = append(declared, param)
		case known || !strings.HasPrefix(j.Call.Route, "/wp/v2/") || j.HasRule(param.Name):
			extras = append(extras, param)
		}
	}
	return declared, extras
}

// splitBySchema takes a schema that lists properties, and invites no others, to list all that mean anything.
func splitBySchema(object, schema jsontext.Value) (declared, extras rawjson.Object) {
	keywords := rawjson.Members(schema)
	properties := rawjson.Members(keywords.Get("properties"))
	open := len(properties) == 0 || slices.ContainsFunc([]string{"additionalProperties", "patternProperties", "oneOf", "anyOf", "allOf"}, func(keyword string) bool {
		return keywords.Get(keyword) != nil && string(keywords.Get(keyword)) != "false"
	})
	for _, member := range rawjson.Members(object) {
		switch property := properties.Get(member.Name); {
		case property != nil && member.Value.Kind() == '{':
			inner, innerExtras := splitBySchema(member.Value, property)
			declared = append(declared, rawjson.Member{Name: member.Name, Value: inner.Value()})
			if innerExtras != nil {
				extras = append(extras, rawjson.Member{Name: member.Name, Value: innerExtras.Value()})
			}
		case property != nil:
			declared = append(declared, member)
		case open:
			extras = append(extras, member)
		}
	}
	return declared, extras
}

// appendExtras hashes each value that is not an object with its path, so that an addition at any depth is only that.
func appendExtras(hashes []string, parent [sha256.Size]byte, members rawjson.Object) []string {
	for _, member := range members {
		path := sha256.Sum256(append(parent[:], member.Name...))
		if inner := rawjson.Members(member.Value); len(inner) > 0 {
			hashes = appendExtras(hashes, path, inner)
			continue
		}
		hash := sha256.New()
		hash.Write(path[:])
		writeValue(hash, member.Value)
		hashes = append(hashes, hex.EncodeToString(hash.Sum(nil)[:8]))
	}
	return hashes
}

func plainRoute(route string) string {
	segments := strings.Split(strings.ToLower(route), "/")
	for i, segment := range segments {
		segments[i] = wprest.Unpadded(segment)
	}
	return strings.Join(segments, "/")
}

// plainParams leaves out what only shapes the reply, and what says no more than its absence.
func plainParams(call *wprest.Call) rawjson.Object {
	params := rawjson.Members(call.Params.Object()).Without("_fields", "_embed", "_locale")
	if call.Params.Empty("meta") {
		params = params.Without("meta")
	}
	if context, _ := call.Params.Text("context"); !call.Reads() && slices.Contains([]string{"edit", "view", "embed"}, context) {
		params = params.Without("context")
	}
	if call.Method == http.MethodDelete {
		params = params.Without("force")
		if call.Params.Bool("force") {
			params = append(params, rawjson.Member{Name: "force", Value: jsontext.Value("true")})
		}
	}
	return params
}

func writeMembers(w io.Writer, members rawjson.Object) {
	slices.SortFunc(members, func(a, b rawjson.Member) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range members {
		fmt.Fprintf(w, "%q(", member.Name)
		writeValue(w, member.Value)
		fmt.Fprint(w, ")")
	}
}

// writeValue writes a value as a query would carry it, where all is text and an empty list is "".
func writeValue(w io.Writer, value jsontext.Value) {
	text := string(value)
	switch value.Kind() {
	case '{':
		writeMembers(w, rawjson.Members(value))
		return
	case '[':
		for element := range rawjson.Elements(value) {
			writeMembers(w, rawjson.Object{{Value: element}})
		}
		return
	case '"':
		text = rawjson.String(value)
	}
	switch text {
	case "":
		return
	case "true":
		text = "1"
	case "false":
		text = "0"
	}
	fmt.Fprintf(w, "%d:%s", len(text), text)
}

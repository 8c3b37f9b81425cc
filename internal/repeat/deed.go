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

	"wp-agent-gateway/internal/digits"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Deed is equal for calls that would do the same, whatever their door, token and spelling. methods are
// those that mean the same on the route. It is looser than a fingerprint: good to refuse by, never to answer by.
func (r *Repeats) Deed(site string, call *wprest.Call, methods []string) string {
	hash := hmac.New(sha256.New, r.state.FingerprintKey)
	fmt.Fprintf(hash, "deed %q %q %q\n", site, slices.Sorted(slices.Values(methods)), plainRoute(call.Route))
	for _, file := range call.Files {
		fmt.Fprintf(hash, "%q %s\n", file.Name, file.SHA256)
	}
	writeMembers(hash, plainParams(call))
	return hex.EncodeToString(hash.Sum(nil))
}

func plainRoute(route string) string {
	segments := strings.Split(strings.ToLower(route), "/")
	for i, segment := range segments {
		segments[i] = digits.Unpadded(segment)
	}
	return strings.Join(segments, "/")
}

// plainParams leaves out what only shapes the reply, and what says no more than its absence.
func plainParams(call *wprest.Call) rawjson.Object {
	params := rawjson.Members(call.Params.Object()).Without("_fields", "_embed", "_locale")
	if call.Params.Empty("input") {
		params = params.Without("input") // each door has its own way to give an ability none
	}
	if context, _ := call.Params.Text("context"); context == "edit" && !call.Reads() {
		params = params.Without("context")
	}
	if call.Method == http.MethodDelete {
		if params = params.Without("force"); call.Params.Bool("force") {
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

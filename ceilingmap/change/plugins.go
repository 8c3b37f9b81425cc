package change

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/wprest"
)

// This file describes a plugin's object: its route's GET, with the parameters laid over it.

// PluginObject is what a pack says of the objects in one of its collections.
type PluginObject struct {
	// Type is what a policy sees as their type. A field of that name is then "subtype".
	Type string `yaml:"type"`
	// Follows lists, for a field that the plugin works out, the parameters that it depends on.
	Follows map[string][]string `yaml:"follows"`
	// Setters names a parameter that is a list of keys and values, in which a key can set the field of its name.
	Setters string `yaml:"setters"`
}

var notInAName = lazy.Regexp(`[^a-z0-9_]`)

// setByKey names the fields that the keys of the pack's Setters may write.
func (w *write) setByKey() (names []string) {
	for _, entry := range entries(w.Params[w.Plugin.Setters]) {
		key := notInAName().ReplaceAllString(strings.ToLower(rawjson.String(rawjson.At(entry, "key"))), "")
		if name := strings.TrimLeft(key, "_"); name != "" && (w.IsOwn(name) || w.followsFrom(name)) {
			names = append(names, name)
		}
	}
	return names
}

func (w *write) followsFrom(source string) bool {
	for _, sources := range w.Plugin.Follows {
		if slices.Contains(sources, source) {
			return true
		}
	}
	return false
}

// entries lists the values of an array or an object, which PHP does not tell apart.
func entries(value jsontext.Value) []jsontext.Value {
	found := slices.Collect(rawjson.Elements(value))
	for _, member := range rawjson.Members(value) {
		found = append(found, member.Value)
	}
	return found
}

func (w *write) pluginSideEffects() []string {
	byKey := w.setByKey()
	names := slices.DeleteFunc(slices.Clone(byKey), func(name string) bool { return !w.IsOwn(name) })
	for name, sources := range w.Plugin.Follows {
		if slices.ContainsFunc(sources, func(source string) bool { return w.Params.Has(source) || slices.Contains(byKey, source) }) {
			names = append(names, name)
		}
	}
	if w.before == nil {
		names = append(names, "status")
	}
	return names
}

func (w *write) pluginField(name string) Value {
	byKey := w.setByKey()
	for _, source := range append([]string{w.inREST(name)}, w.Plugin.Follows[name]...) {
		if slices.Contains(byKey, source) {
			return unknown("a key in %q may set it, so send it as a field of its own", w.Plugin.Setters)
		}
	}
	for _, source := range w.Plugin.Follows[name] {
		if !w.Params.Has(source) {
			continue
		}
		followed := unknown("the plugin works it out from %q", source)
		if w.before == nil {
			return followed
		}
		if stored := w.storedField(w.Call, source); stored.LookUp != nil {
			return stored
		} else if !same(stored.JSON, w.Params[source]) || len(w.states[w.Route]) > 2 {
			return followed
		}
	}
	return w.laidOver(name, func(sent jsontext.Value) Value {
		if name == w.Plugin.Setters || !w.IsOwn(w.inREST(name)) {
			return unknown("a plugin writes it")
		}
		return w.readLike(name, sent)
	}, Value{})
}

var plainDecimal = lazy.Regexp(`^-?\d{1,15}(\.\d{1,15})?$`)

// readLike gives a parameter the type that its field has, as WordPress does by the route's schema.
func (w *write) readLike(name string, sent jsontext.Value) Value {
	var stored Value
	if w.before != nil {
		if stored = w.before.Field(name); stored.LookUp != nil {
			return stored
		}
	}
	like := stored.JSON
	text, isScalar := wprest.ScalarText(sent)
	if isScalar && (like == nil || like.Kind() == 'n') && (plainDecimal().MatchString(text) || readBool(sent).JSON != nil) {
		described := w.ask(&wprest.Call{Method: http.MethodOptions, Route: w.Collection}, "the schema")
		if described.LookUp != nil {
			return described
		}
		types := rawjson.At(described.JSON, "schema", "properties", w.inREST(name), "type")
		for _, example := range [][2]string{{"boolean", "true"}, {"integer", "0"}, {"number", "0"}, {"string", `""`}} {
			if strings.Contains(string(types), `"`+example[0]+`"`) {
				like = jsontext.Value(example[1])
			}
		}
	}
	if value := coerce(sent, like); value != nil {
		return Value{JSON: value}
	}
	return unknown("it is not sent in the plain form that a read shows")
}

// coerce returns nil for a value that PHP might read in another way than a policy would.
func coerce(sent, like jsontext.Value) jsontext.Value {
	text, isScalar := wprest.ScalarText(sent)
	switch kind := like.Kind(); {
	case kind == 't' || kind == 'f':
		return readBool(sent).JSON
	case kind == '0' && plainDecimal().MatchString(text):
		number, _ := strconv.ParseFloat(text, 64)
		return jsontext.Value(strconv.FormatFloat(number, 'f', -1, 64))
	case kind == '0', isScalar && (kind == '[' || kind == '{'), !isScalar && kind == '"':
		return nil
	case isScalar:
		// A policy would take 1e3 or NaN for a number, and a plugin may make another of it.
		if _, err := strconv.ParseFloat(text, 64); err == nil && !plainDecimal().MatchString(text) && !wprest.IsDigits(text) || kind == '"' && sent.Kind() != '"' && sent.Kind() != '0' {
			return nil
		}
		if kind == '"' {
			return rawjson.Quote(text)
		}
		return sent
	case sent.Kind() == '[' && kind != '{':
		return coerceList(sent, like)
	case sent.Kind() == '{' && kind != '[':
		return coerceObject(sent, like)
	case sent.Kind() == 'n':
		return sent
	}
	return nil
}

func coerceList(sent, like jsontext.Value) jsontext.Value {
	var first jsontext.Value
	for first = range rawjson.Elements(like) {
		break
	}
	if first.Kind() == '{' {
		first = nil // An entry replaces the stored ones, so it takes nothing from them.
	}
	elements := slices.Collect(rawjson.Elements(sent))
	for i, element := range elements {
		if elements[i] = coerce(element, first); elements[i] == nil {
			return nil
		}
	}
	return rawjson.Array(elements)
}

// coerceObject keeps the stored members that are not sent.
func coerceObject(sent, like jsontext.Value) jsontext.Value {
	members := wprest.ParamsOf(like)
	if members == nil {
		members = wprest.Params{}
	}
	for _, member := range rawjson.Members(sent) {
		was := members[member.Name]
		if was == nil && member.Name == "id" {
			was = jsontext.Value("0")
		}
		if members[member.Name] = coerce(member.Value, was); members[member.Name] == nil {
			return nil
		}
	}
	return members.Object()
}

// maxBatch is WooCommerce's own limit.
const maxBatch = 100

// addBatch follows WC_REST_Controller::batch_items, which hands the call's other parameters to each object that it creates.
func (s *Sequence) addBatch(batch Call) (changes []Change) {
	for name := range batch.Params {
		if name != "create" && name != "update" && name != "delete" && (name == "id" || !batch.IsIgnored(name)) {
			return Opaque("the batch has parameters beside its lists, so send them within each entry")
		}
	}
	count := 0
	for _, part := range []struct {
		list   string
		action Action
	}{{"create", Create}, {"update", Update}, {"delete", Delete}} {
		sent := batch.Params[part.list]
		if !wprest.IsEmpty(sent) && sent.Kind() != '[' {
			return Opaque("the batch's " + strconv.Quote(part.list) + " is not a list")
		}
		for entry := range rawjson.Elements(sent) {
			c := batch
			c.Action, c.Params = part.action, wprest.Params{}
			if count++; count > maxBatch {
				return Opaque("the batch has more than " + strconv.Itoa(maxBatch) + " objects")
			}
			maps.Copy(c.Params, wprest.ParamsOf(entry))
			if part.action != Delete {
				entry = c.Params["id"]
			}
			id, plain := integer(entry)
			if (part.action == Create) != (entry == nil) || entry != nil && (!plain || id <= 0) {
				return Opaque("an entry of the batch does not name its object by a plain id, or creates one with an id")
			}
			c.ID, c.Route = id, c.Collection+"/"+strconv.FormatInt(id, 10)
			changes = append(changes, s.Add(c)...)
		}
	}
	if changes == nil {
		return Opaque("the batch names no object to create, update or delete")
	}
	return changes
}

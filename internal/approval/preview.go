package approval

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/snapshot"
	"wp-agent-gateway/wprest"
)

// Preview says what accepting a call will do. All of its text may be an agent's.
type Preview struct {
	Summary string   `json:"summary"`
	Title   string   `json:"title,omitzero"`
	Link    string   `json:"link,omitzero"`
	Changes []Change `json:"changes"`
	// Content is the object's text where the call leaves it as it is, so that
	// whoever accepts a publication can read what goes out.
	Content string `json:"content,omitzero"`
	// CannotUndo says what no undo will take back.
	CannotUndo string `json:"cannot_undo,omitzero"`
	// Items previews each call of a batch.
	Items []Preview `json:"items,omitzero"`
}

// Change is one field's new value. From is absent where nothing is stored, or the reader may not see it.
type Change struct {
	Field string         `json:"field"`
	From  jsontext.Value `json:"from,omitzero"`
	To    jsontext.Value `json:"to"`
}

// agentBytes bounds the values in an agent's preview. The operator's are whole.
const agentBytes = 16 << 10

// Sight is how much of the stored object a preview's reader may see.
type Sight int

const (
	SeesNothing Sight = iota
	SeesTitle
	SeesFields
)

// Previews returns a write's preview for the operator, and for an agent with that sight.
func Previews(w snapshot.Write, stored *snapshot.Snapshot, sight Sight) (operator, agent Preview) {
	operator = preview(w, stored, math.MaxInt32)
	if !slices.ContainsFunc(operator.Changes, func(c Change) bool { return c.Field == "content" }) {
		operator.Content = stored.Text("content")
	}
	// Without the stored fields, not even the absence of a change tells what they hold.
	if sight == SeesNothing {
		stored = nil
	} else if sight == SeesTitle && stored != nil {
		stored = &snapshot.Snapshot{Title: stored.Text("title"), Link: stored.Link}
	}
	return operator, preview(w, stored, agentBytes)
}

// After returns a stored object as the write means to leave it.
func After(w snapshot.Write, stored *snapshot.Snapshot) *snapshot.Snapshot {
	if stored == nil {
		return nil
	}
	after := *stored
	after.Fields = map[string]jsontext.Value{}
	fields, _ := proposed(w)
	maps.Copy(after.Fields, stored.Fields)
	maps.Copy(after.Fields, fields)
	return &after
}

// Batch joins the previews of a batch's items.
func Batch(items []Preview) Preview {
	p := Preview{Summary: fmt.Sprintf("Run a batch of %d calls, starting with: %s", len(items), items[0].Summary), Items: items}
	if slices.ContainsFunc(items, func(item Preview) bool { return item.CannotUndo != "" }) {
		p.CannotUndo = "Not all of it can be undone."
	}
	return p
}

func preview(w snapshot.Write, stored *snapshot.Snapshot, limit int) Preview {
	if stored == nil {
		stored = &snapshot.Snapshot{}
	}
	p := Preview{Summary: w.Sentence(stored.Title), Title: stored.Title, Link: stored.Link, CannotUndo: w.CannotUndo()}
	if p.CannotUndo == "" {
		p.CannotUndo = w.Caveat()
	}
	to, sensitive := proposed(w)
	from := wprest.Params{}
	for name, value := range to {
		if was := stored.Fields[name]; bytes.Equal(was, value) {
			delete(to, name)
		} else if was != nil {
			from[name] = was
		}
	}
	if w.Subject.Creates {
		p.Title = snapshot.Title(to)
	}
	shownFrom, _ := audit.Redact(from, nil, limit)
	shownTo, _ := audit.Redact(to, sensitive, limit)
	was := rawjson.Members(shownFrom)
	for _, member := range rawjson.Members(shownTo) {
		p.Changes = append(p.Changes, Change{Field: member.Name, From: was.Get(member.Name), To: member.Value})
	}
	for _, file := range w.Call.Files {
		p.Changes = append(p.Changes, Change{Field: "file", To: rawjson.Quote(fmt.Sprintf("%s (%d bytes, SHA-256 %s)", file.Name, file.Size, file.SHA256))})
	}
	return p
}

// proposed returns all that the call sends, by field, and where its secrets are.
func proposed(w snapshot.Write) (map[string]jsontext.Value, []audit.Path) {
	if tool := w.Requirement.Tool; tool != nil {
		return ToolInput(w.Call.Params, tool.InputSchema, tool.SensitiveParameters)
	}
	fields := map[string]jsontext.Value{}
	for name, value := range w.Call.Params {
		switch {
		case strings.HasPrefix(name, "meta.") || strings.HasPrefix(name, `"`):
			fields[strconv.Quote(name)] = value // must not pass for a key of meta, and hide it
		case w.Subject.Kind == "" && name != "meta" && len(rawjson.Members(value)) > 1:
			fields[name] = value // a plugin may read more of it than "raw"
		case w.Subject.Kind == "" || !onlyShapesReply(name):
			maps.Copy(fields, snapshot.Flatten(wprest.Params{name: value}))
		}
	}
	return fields, nil
}

func onlyShapesReply(param string) bool {
	return param == "context" || param == "_fields" || param == "_embed" || param == "_locale"
}

// ToolInput returns an ability's input by field, and the paths of its secrets within that.
func ToolInput(params wprest.Params, schema jsontext.Value, declared []string) (map[string]jsontext.Value, []audit.Path) {
	input := map[string]jsontext.Value{}
	if params["input"].Kind() != '{' {
		if params.Has("input") {
			input["input"] = params["input"]
		}
		// An object that was encoded twice has keys that no redaction would see.
		if text := strings.TrimSpace(rawjson.String(params["input"])); strings.HasPrefix(text, "{") && rawjson.String(rawjson.At(schema, "type")) != "string" {
			return input, []audit.Path{{"input"}}
		}
		return input, audit.SensitivePaths("input", schema, declared)
	}
	for _, member := range rawjson.Members(params["input"]) {
		input[member.Name] = member.Value
	}
	return input, audit.SensitivePaths("", schema, declared)
}

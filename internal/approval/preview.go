package approval

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/auditlog"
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
	// Content is the object's text, and Kept its other fields, where the call leaves them
	// as they are, so that whoever accepts a publication can read all that goes out.
	Content string  `json:"content,omitzero"`
	Kept    []Field `json:"kept,omitzero"`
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

// Field is one stored value.
type Field struct {
	Name  string         `json:"field"`
	Value jsontext.Value `json:"value"`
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
	now := time.Now()
	operator = preview(w, stored, now, math.MaxInt32)
	if stored != nil {
		operator.keep(stored)
	}
	// Without the stored fields, not even the absence of a change tells what they hold.
	if sight == SeesNothing {
		stored = nil
	} else if sight == SeesTitle && stored != nil {
		stored = &snapshot.Snapshot{Title: stored.Text("title"), Link: stored.Link}
	}
	return operator, preview(w, stored, now, agentBytes)
}

// keep adds the stored fields that are not empty, and that no change replaces.
func (p *Preview) keep(stored *snapshot.Snapshot) {
	kept := maps.Clone(stored.Fields)
	maps.DeleteFunc(kept, func(_ string, value jsontext.Value) bool {
		return isEmpty(value) || string(value) == "0" || string(value) == "false"
	})
	for _, change := range p.Changes {
		delete(kept, change.Field)
		if change.Field == "date" || change.Field == "date_gmt" { // each sets the other
			delete(kept, "date")
			delete(kept, "date_gmt")
		}
	}
	for _, member := range redact(kept, nil, math.MaxInt32) {
		if member.Name == "content" && member.Value.Kind() == '"' {
			p.Content = rawjson.String(member.Value)
		} else {
			p.Kept = append(p.Kept, Field{member.Name, member.Value})
		}
	}
}

func isEmpty(value jsontext.Value) bool {
	return slices.Contains([]string{`""`, "null", "[]", "{}"}, string(value))
}

// redact leaves an empty value alone: it is no secret, and removing a password must not look like changing it.
func redact(fields map[string]jsontext.Value, sensitive []auditlog.Path, limit int) rawjson.Object {
	redacted, _ := auditlog.Redact(fields, sensitive, limit)
	shown := rawjson.Members(redacted)
	for i, member := range shown {
		if value := fields[member.Name]; isEmpty(value) {
			shown[i].Value = value
		}
	}
	return shown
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
	// WordPress works out one date from the other, and the status from both.
	if date, gmt := fields["date"], fields["date_gmt"]; date != nil && gmt.Kind() != 'n' {
		delete(after.Fields, "date_gmt")
	} else if gmt != nil {
		delete(after.Fields, "date")
	}
	if release := w.Release(stored, time.Now()); release != "" {
		after.Fields["status"] = rawjson.Quote(release)
	}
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

func preview(w snapshot.Write, stored *snapshot.Snapshot, now time.Time, limit int) Preview {
	if stored == nil {
		stored = &snapshot.Snapshot{}
	}
	p := Preview{Summary: w.Sentence(stored, now), Title: stored.Title, Link: stored.Link, CannotUndo: w.CannotUndo()}
	if p.CannotUndo == "" {
		p.CannotUndo = w.Caveat(stored, now)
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
	was := redact(from, nil, limit)
	for _, member := range redact(to, sensitive, limit) {
		p.Changes = append(p.Changes, Change{Field: member.Name, From: was.Get(member.Name), To: member.Value})
	}
	for _, file := range w.Call.Files {
		p.Changes = append(p.Changes, Change{Field: "file", To: rawjson.Quote(fmt.Sprintf("%s (%d bytes, SHA-256 %s)", file.Name, file.Size, file.SHA256))})
	}
	return p
}

// proposed returns all that the call sends, by field, and where its secrets are.
func proposed(w snapshot.Write) (map[string]jsontext.Value, []auditlog.Path) {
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
func ToolInput(params wprest.Params, schema jsontext.Value, declared []string) (map[string]jsontext.Value, []auditlog.Path) {
	input := map[string]jsontext.Value{}
	if params["input"].Kind() != '{' {
		if params.Has("input") {
			input["input"] = params["input"]
		}
		// An object that was encoded twice has keys that no redaction would see.
		if text := strings.TrimSpace(rawjson.String(params["input"])); strings.HasPrefix(text, "{") && rawjson.String(rawjson.At(schema, "type")) != "string" {
			return input, []auditlog.Path{{"input"}}
		}
		return input, auditlog.SensitivePaths("input", schema, declared)
	}
	for _, member := range rawjson.Members(params["input"]) {
		input[member.Name] = member.Value
	}
	return input, auditlog.SensitivePaths("", schema, declared)
}

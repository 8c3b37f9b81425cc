package approval

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// Preview says what accepting a call will do. All of its text may be an agent's.
type Preview struct {
	Summary string `json:"summary"`
	// Call is the method and the whole route of an item of a batch.
	Call    string   `json:"call,omitzero"`
	Title   string   `json:"title,omitzero"`
	Link    string   `json:"link,omitzero"`
	Changes []Change `json:"changes"`
	// Content is the object's text, and Kept its other fields, where the call leaves them
	// as they are, so that whoever accepts a publication can read all that goes out.
	Content string  `json:"content,omitzero"`
	Kept    []Field `json:"kept,omitzero"`
	// LongContent is the size of a long text that is left out, because the call neither changes it nor who can read it.
	LongContent int `json:"long_content,omitzero"`
	// Also says what a deletion takes with it, or changes, besides its object.
	Also []string `json:"also,omitzero"`
	// Dropped warns that the call takes from a post its blocks or most of its text.
	Dropped string `json:"dropped,omitzero"`
	// CannotUndo says what no undo will take back.
	CannotUndo string `json:"cannot_undo,omitzero"`
	// Why is the reason for holding a member of a set, if the set has several.
	Why string `json:"why,omitzero"`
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
	operator = preview(w, stored, now, forOperator(w))
	if stored != nil {
		operator.keep(stored, forOperator(w))
	}
	onlyEdits := w.Subject.Kind == ceilingmap.Post && w.Call.Method != http.MethodDelete && !operator.MayPublish() && w.Release(stored, now) == ""
	if onlyEdits && len(operator.Content) > snapshot.LongText {
		operator.Content, operator.LongContent = "", len(operator.Content)
	}
	dropped := w.Dropped(stored)
	operator.Dropped = dropped
	// Without the stored fields, not even the absence of a change tells what they hold.
	if sight == SeesNothing {
		stored, dropped = nil, ""
	} else if sight == SeesTitle && stored != nil {
		stored = &snapshot.Snapshot{Title: stored.Text("title"), Link: stored.Link}
	}
	agent = preview(w, stored, now, view{sent: redact, stored: func(f wprest.Params) rawjson.Object { return redact(f, nil) }})
	agent.Dropped = dropped
	return operator, agent
}

// MayPublish reports whether the call changes a field that decides who can read its object. The console's template calls it.
func (p Preview) MayPublish() bool {
	return slices.ContainsFunc(p.Changes, func(change Change) bool {
		return slices.Contains([]string{"status", "password", "date", "date_gmt"}, change.Field)
	})
}

// view is how a preview's reader is shown the values that a call sends, and those that are stored.
type view struct {
	sent   func(wprest.Params, []audit.Path) rawjson.Object
	stored func(wprest.Params) rawjson.Object
}

// forOperator hides nothing that the call sends, and nothing of content that it may publish.
// A post's stored password, and the stored secrets among settings and plugins' data, go nowhere and stay hidden.
func forOperator(w snapshot.Write) view {
	v := view{sent: func(f wprest.Params, _ []audit.Path) rawjson.Object { return f.Members() }, stored: withoutPassword}
	if w.Subject.Kind == "" || w.Subject.Kind == ceilingmap.SiteSettings {
		v.stored = func(f wprest.Params) rawjson.Object { return withEmpty(audit.RedactKeys(f), f) }
	}
	return v
}

func withoutPassword(f wprest.Params) rawjson.Object {
	members := f.Members()
	if !isEmpty(f["password"]) {
		members.Replace("password", rawjson.Quote("[redacted]"))
	}
	return members
}

// keep adds the stored fields that are not empty, and that no change replaces.
func (p *Preview) keep(stored *snapshot.Snapshot, v view) {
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
	for _, member := range v.stored(kept) {
		if member.Name == "content" && member.Value.Kind() == '"' {
			p.Content = rawjson.String(member.Value)
		} else {
			p.Kept = append(p.Kept, Field{member.Name, member.Value})
		}
	}
}

// isEmpty is false for an absent value.
func isEmpty(value jsontext.Value) bool { return len(value) > 0 && wprest.IsEmpty(value) }

func redact(f wprest.Params, sensitive []audit.Path) rawjson.Object {
	redacted, _ := audit.Redact(f, sensitive, agentBytes)
	return withEmpty(redacted, f)
}

// withEmpty puts the empty values back: they are no secret, and removing a password must not look like changing it.
func withEmpty(redacted jsontext.Value, f wprest.Params) rawjson.Object {
	shown := rawjson.Members(redacted)
	for i, member := range shown {
		if value := f[member.Name]; isEmpty(value) {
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

func preview(w snapshot.Write, stored *snapshot.Snapshot, now time.Time, v view) Preview {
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
	was := v.stored(from)
	for _, member := range v.sent(to, sensitive) {
		p.Changes = append(p.Changes, Change{Field: member.Name, From: was.Get(member.Name), To: member.Value})
	}
	for _, file := range w.Call.Files {
		p.Changes = append(p.Changes, Change{Field: "file", To: rawjson.Quote(describe(file))})
	}
	return p
}

func describe(file wprest.File) string {
	description := fmt.Sprintf("%s (%d bytes, SHA-256 %s)", file.Name, file.Size, file.SHA256)
	if file.Field != "" {
		description += fmt.Sprintf(", in the field %q with the type %q", file.Field, file.Type)
	}
	return description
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
		case isIgnored(w.Subject, name, value):
		case name != "meta" && holdsMoreThanRaw(value, w.Subject.Kind):
			fields[name] = value // a plugin may read more of it than "raw"
		case w.Subject.Kind == "" || !onlyShapesReply(name):
			maps.Copy(fields, snapshot.Flatten(wprest.Params{name: value}))
		}
	}
	return fields, nil
}

// isIgnored is true for a read-only field, and for a text that comes back without its raw form.
func isIgnored(s snapshot.Subject, name string, value jsontext.Value) bool {
	if s.Kind == "" || s.Kind == ceilingmap.SiteSettings {
		return false
	}
	isOnlyRendered := rawjson.At(value, "rendered") != nil && rawjson.At(value, "raw") == nil && !holdsMoreThanRaw(value, s.Kind)
	return snapshot.HasRaw(name) && isOnlyRendered || ceilingmap.IsReadOnly(name) && !slices.Contains(s.Writable, name)
}

// holdsMoreThanRaw overlooks the members that core adds to a text when it is read, and ignores when it is sent back.
func holdsMoreThanRaw(value jsontext.Value, kind ceilingmap.Kind) bool {
	members := rawjson.Members(value).Without("raw")
	if kind != "" {
		members = members.Without("rendered", "protected", "block_version")
	}
	return len(members) > 0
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
	return wprest.ParamsOf(params["input"]), audit.SensitivePaths("", schema, declared)
}

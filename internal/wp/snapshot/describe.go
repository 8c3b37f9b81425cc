package snapshot

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/internal/text"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest"
)

// Write is a judged call with its subject: what a preview and a change both speak of.
type Write struct {
	Call        *wprest.Call
	Requirement *ceilingmap.Requirement
	Subject     Subject
}

// Sentence says what the call does to the stored object, which may be nil.
// A title is quoted as a reader sees it, and no control character survives.
func (w Write) Sentence(stored *Snapshot, now time.Time) string {
	call, s := w.Call, w.Subject
	var title string
	if s.Creates {
		title = Title(Flatten(call.Params))
	} else if stored != nil {
		title = stored.Title
	}
	object := "the " + cmp.Or(s.Noun, "object")
	if s.Creates {
		object = "a new " + s.Noun
	}
	if title != "" && s.Kind != ceilingmap.SiteSettings {
		object += " " + text.Quote(html.UnescapeString(title))
	}
	if s.Kind == "" || title == "" && !s.Creates && s.Kind != ceilingmap.SiteSettings {
		object += fmt.Sprintf(" at %.200s", s.Route)
	}
	// On a plugin's route only the name that is sent tells one call from the next.
	named, _ := call.Params.Text("name")
	status, _ := call.Params.Text("status")
	// A client that sends back what it read repeats the status. A scheduled post's date may still move it.
	keepsStatus := !s.Creates && stored != nil && status == stored.Text("status") && status != "future" && cmp.Or(w.Release(stored, now), status) == status
	switch {
	case w.Requirement.Tool != nil:
		return fmt.Sprintf("Run the ability %.80q.", w.Requirement.Tool.Name)
	case call.Method == http.MethodDelete && w.Requirement.Permanent:
		return "Permanently delete " + object + "."
	case call.Method == http.MethodDelete && s.Kind != "":
		return "Move " + object + " to the trash."
	case call.Method == http.MethodDelete:
		return "Delete " + object + "."
	case len(call.Files) > 0:
		return "Upload the file " + text.Quote(text.Shorten(call.Files[0].Name, 80)) + "."
	case s.Kind == "" && title == "" && !call.Reads() && named != "":
		return fmt.Sprintf("Send %s %.200s for %s.", call.Method, call.Route, text.Quote(text.Shorten(html.UnescapeString(named), 80)))
	case s.Kind == "" && (title == "" || call.Reads()):
		return fmt.Sprintf("Send %s %.200s.", call.Method, call.Route)
	case keepsStatus:
	case w.Release(stored, now) == "publish":
		return "Publish " + object + "."
	case w.Release(stored, now) == "future":
		return "Schedule " + object + "."
	case s.Creates:
		return "Create " + object + "."
	case status != "":
		return fmt.Sprintf("Set the status of %s to %.20q.", object, status)
	}
	return "Change " + w.fieldNames(stored) + object + "."
}

// fieldNames names what changes. It uses only names that the site declares, since the others are the agent's text.
func (w Write) fieldNames(stored *Snapshot) string {
	sent := Flatten(w.Call.Params)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(w.Call.Params)), func(name string) bool {
		isUnchanged := stored != nil && sent[name] != nil && bytes.Equal(sent[name], stored.Fields[name])
		return !slices.Contains(w.Subject.Writable, name) || isUnchanged
	})
	if len(names) == 0 || len(names) > 4 {
		return ""
	}
	return strings.Join(names, ", ") + " of "
}

// CannotUndo says why the write cannot be taken back, or "".
func (w Write) CannotUndo() string {
	s := w.Subject
	switch {
	case !w.Requirement.Write:
		return ""
	case w.Requirement.Tool != nil:
		return "An ability's effects cannot be undone."
	case w.Requirement.Permanent:
		return "A permanent deletion cannot be undone."
	case s.Kind == "":
		return "The gateway cannot undo writes to this route."
	case s.Creates && (s.Kind == ceilingmap.Media || s.Kind == ceilingmap.Term):
		return "A new " + s.Noun + " cannot be undone, because it has no trash to go to."
	}
	return ""
}

// Caveat says what stays even after the write is undone, or "".
func (w Write) Caveat(stored *Snapshot, now time.Time) string {
	status, _ := w.Call.Params.Text("status")
	switch kind := w.Subject.Kind; {
	case w.Release(stored, now) != "":
		return "Mail, pings and feeds that publishing has already sent cannot be undone."
	case kind == ceilingmap.Comment && (w.Subject.Creates || status != ""),
		kind == ceilingmap.SiteSettings && w.Call.Params.Has("email"):
		return "Mail that has already been sent cannot be undone."
	}
	return ""
}

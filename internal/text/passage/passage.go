// Package passage replaces passages of a text.
package passage

import (
	"fmt"
	"strings"
)

// Edit replaces one passage, or with ReplaceAll each place that has it.
type Edit struct {
	OldText    string `json:"old_text"`
	NewText    string `json:"new_text"`
	ReplaceAll bool   `json:"replace_all,omitzero"`
}

// Error says why an edit does not fit. Its text is for the agent that sent the edit.
type Error struct{ Problem string }

func (e *Error) Error() string { return e.Problem }

// Apply makes the edits in order, each on what the one before has left. If one does not fit, it returns an [Error].
func Apply(content string, edits []Edit) (string, error) {
	for _, edit := range edits {
		switch at := strings.Index(content, edit.OldText); {
		case at < 0 || edit.OldText == "":
			return "", &Error{fmt.Sprintf(`%q does not occur in the post. Copy it exactly, markup included, from the content that post-get returns. `+
				"If this change was sent before, or held and then approved, it may have been made already.", "old_text")}
		case !edit.ReplaceAll && at != strings.LastIndex(content, edit.OldText):
			return "", &Error{`"old_text" occurs more than once in the post. Add some of the text around it, so that it matches one place.`}
		}
		content = strings.ReplaceAll(content, edit.OldText, edit.NewText)
	}
	return content, nil
}

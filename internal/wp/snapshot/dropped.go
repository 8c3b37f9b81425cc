package snapshot

import (
	"net/http"
	"strings"
	"unicode"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// A post with fewer blocks or characters than these can lose half of them to an ordinary edit.
const (
	fewBlocks     = 4
	fewCharacters = 80
)

// Dropped warns of a write that takes from a post its blocks or most of its text, as one does that sends
// back rendered HTML or a part of the post. It is "" for any other. It quotes and counts nothing of the post.
func (w Write) Dropped(stored *Snapshot) string {
	if stored == nil || w.Subject.Kind != ceilingmap.Post || w.Call.Method == http.MethodDelete {
		return ""
	}
	sent := Flatten(wprest.Params{"content": w.Call.Params["content"]})["content"]
	if sent.Kind() != '"' {
		return ""
	}
	before, after := stored.Text("content"), rawjson.String(sent)
	var dropped []string
	switch had, has := strings.Count(before, "<!-- wp:"), strings.Count(after, "<!-- wp:"); {
	case had > 0 && has == 0:
		dropped = append(dropped, "all of the post's blocks")
	case had >= fewBlocks && 2*has < had:
		dropped = append(dropped, "most of the post's blocks")
	}
	if had := shownCharacters(before); had >= fewCharacters && 2*shownCharacters(after) < had {
		dropped = append(dropped, "most of the post's text")
	}
	if dropped == nil {
		return ""
	}
	return "This write drops " + strings.Join(dropped, " and ") + ". The content that it sends replaces all of the stored markup."
}

// shownCharacters counts those outside tags and comments, but for spaces.
func shownCharacters(markup string) (count int) {
	inTag := false
	for i, c := range markup {
		switch {
		case inTag:
			inTag = c != '>'
		case c == '<' && i+1 < len(markup) && (markup[i+1] == '/' || markup[i+1] == '!' || unicode.IsLetter(rune(markup[i+1]))):
			inTag = true
		case !unicode.IsSpace(c):
			count++
		}
	}
	return count
}

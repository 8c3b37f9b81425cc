package snapshot

import (
	"bytes"
	"html"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file recognises a text that was sent in what WordPress has made of it.

// SameWords reports whether two JSON strings differ in no more than markup, spacing and punctuation.
func SameWords(a, b jsontext.Value) bool {
	return bytes.Equal(a, b) || wordsOf(rawjson.String(a)) == wordsOf(rawjson.String(b))
}

var notWords = regexp.MustCompile(`<[^<>]*>|[^\pL\pN<]+|<`)

func wordsOf(text string) string {
	// kses escapes the & of an entity that it does not know.
	return notWords.ReplaceAllLiteralString(html.UnescapeString(html.UnescapeString(text)), "")
}

// MayBeMadeBy reports whether a row of [ceilingmap.Session.Newest] may be the object that a user's call has created.
// The agent learns the answer, so it depends on a row's text only if that is public or the user's own.
func (s Subject) MayBeMadeBy(call *wprest.Call, userID int64, row jsontext.Value) bool {
	if s.Kind == ceilingmap.Term {
		return s.hasTextOf(call, row)
	}
	post, isPlain := call.Params.Int("post")
	switch {
	case s.Kind == ceilingmap.Post:
	case !isPlain && !call.Params.Empty("post"):
		return true
	case post != rawjson.Int(rawjson.At(row, "post")):
		return false // a comment or a file is hidden along with its post
	}
	author, status := rawjson.At(row, "author"), rawjson.String(rawjson.At(row, "status"))
	if status == "publish" || status == "approved" || rawjson.Int(author) == userID {
		return s.hasTextOf(call, row)
	}
	return author == nil || namesAuthor(call.Params, rawjson.Int(author))
}

// namesAuthor reports whether a call may ask for that author. A guest who comments is author 0.
func namesAuthor(params wprest.Params, id int64) bool {
	if id == 0 {
		return params.Has("author_name") || params.Has("author_email") || params.Has("author_url")
	}
	named, isPlain := params.Int("author")
	return named == id || !isPlain && !params.Empty("author")
}

func (s Subject) hasTextOf(call *wprest.Call, row jsontext.Value) bool {
	sent := Flatten(call.Params)
	switch s.Kind {
	case ceilingmap.Term:
		return SameWords(sent["name"], rawjson.At(row, "name"))
	case ceilingmap.Comment:
		return SameWords(sent["content"], rawjson.At(row, "content", "rendered"))
	}
	sameTitle := SameWords(sent["title"], rawjson.At(row, "title", "raw"))
	if len(call.Files) == 0 {
		return sameTitle
	}
	// WordPress cleans a file's name, and may add a number to it.
	name, stored := call.Files[0].Name, path.Base(rawjson.String(rawjson.At(row, "source_url")))
	stem := wordsOf(strings.TrimSuffix(name, path.Ext(name)))
	sameStem := strings.HasPrefix(wordsOf(stored), stem) || stem == wordsOf(rawjson.String(rawjson.At(row, "title", "raw")))
	return sameTitle && sent["title"] != nil || sameStem && strings.EqualFold(path.Ext(name), path.Ext(stored))
}

var tag = regexp.MustCompile(`<[!/a-zA-Z][^<>]*(?:>|$)`)

// firstWords returns the start of a text without its markup.
func firstWords(markup string) string {
	return strings.Join(strings.Fields(tag.ReplaceAllLiteralString(markup[:min(len(markup), shortField)], " ")), " ")
}

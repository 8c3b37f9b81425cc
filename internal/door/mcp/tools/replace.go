package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/replace"
)

func (families) Replacement() []*Tool {
	return []*Tool{define(Tool{
		Name: "content.replace", Title: "Replace a text everywhere", Write: true, Overwrites: true, Idempotent: true,
		Description: "Replaces an address or a few words in all posts, pages, synced patterns and other types that you may edit, drafts included: " +
			"in links, text, block attributes, titles, excerpts, captions and footnotes, however it is escaped there. " +
			"By default it is a dry run, which changes nothing and lists what would change and what would be left. " +
			"Then call it again with dry_run false and the ids that it gave.",
		Needs: forSomeType(func(t ceilingmap.PostType) []string { return t.Edit }),
	}, replaceEverywhere)}
}

type replacement struct {
	OldText string  `json:"old_text" min:"1" jsonschema:"The address or the words, as a reader sees them. No markup, and no pattern."`
	NewText string  `json:"new_text" jsonschema:"What takes their place. It is escaped for you."`
	Match   string  `json:"match,omitzero" default:"whole" enum:"whole paths anywhere" jsonschema:"For /old, whole leaves /old/page and /old-2 alone, paths also changes /old/page, and anywhere changes both."`
	DryRun  bool    `json:"dry_run,omitzero" default:"true" jsonschema:"false makes the changes."`
	IDs     []int64 `json:"ids,omitzero" min:"1" jsonschema:"Only these objects, up to 100: the ids of the dry run, or some of them."`
	Type    string  `json:"type,omitzero" jsonschema:"Only this post type."`
	From    string  `json:"from,omitzero" jsonschema:"Where to go on: next_from of an answer that stopped short."`
}

func replaceEverywhere(ctx context.Context, gateway Gateway, r replacement) (any, error) {
	switch {
	case strings.TrimSpace(r.OldText) == "" || r.OldText == r.NewText:
		return nil, invalid(`"old_text" must be more than spaces, and differ from "new_text".`)
	case len(r.OldText) > longestReplaced || len(r.NewText) > longestReplaced:
		return nil, invalid(`"old_text" and "new_text" may have %d bytes each. For a longer passage, use post-update.`, longestReplaced)
	case replace.Markup.MatchString(r.OldText):
		return nil, invalid(`"old_text" holds markup. Send only the address or the words. To change markup, use the edits of post-update or post-update_many.`)
	case r.IDs != nil && (len(r.IDs) == 0 || len(r.IDs) > MostObjects || r.From != ""):
		return nil, invalid(`"ids" must have from 1 to %d ids, and does not go with "from".`, MostObjects)
	}
	root, _ := url.Parse(string(gateway.Site().Root))
	s := &survey{gateway: gateway, dryRun: r.DryRun, replacer: replace.New(r.OldText, r.NewText, replace.Reach(r.Match), cmp.Or(root, new(url.URL)).Host)}
	w := &walk{gateway: gateway, ids: r.IDs, visit: s.add, kept: s.size}
	next, err := w.run(ctx, r.Type, r.From)
	if err != nil {
		return nil, err
	}
	s.NotSearched = w.notSearched()
	objects, ids := make([]Object, len(s.changes)), make([]int64, len(s.changes))
	places := 0
	for i, f := range s.changes {
		objects[i], ids[i], places = f.Object, f.ID, places+f.Count
	}
	s.NotFound = slices.DeleteFunc(slices.Clone(r.IDs), func(id int64) bool {
		return slices.Contains(ids, id) || slices.ContainsFunc(s.CannotChange, func(f finding) bool { return f.ID == id })
	})
	if len(s.NotFound) == 0 {
		s.NotFound = nil
	}
	if r.DryRun || len(objects) == 0 && next == "" {
		return s.preview(ids, places, w, next), nil
	} else if next != "" {
		return nil, invalid(`One call cannot search and change all of this. Nothing was changed. Make a dry run, send its "ids", and go on with its "next_from".`)
	}
	summary := fmt.Sprintf("Replace %s with %s in %s", text.Quote(text.Shorten(r.OldText, 200)), text.Quote(text.Shorten(r.NewText, 200)), text.Count(len(objects), "object"))
	answer, err := gateway.Each(ctx, summary, objects, func(ctx context.Context, i int) (any, error) { return s.replaceIn(ctx, s.changes[i]) })
	if err != nil {
		return nil, err
	}
	return append(rawjson.Members(must(json.Marshal(answer))), rawjson.Members(rawjson.Encode(s.remainder))...).Value(), nil
}

// longestReplaced bounds the two texts, in bytes.
const longestReplaced = 2000

// preview is the answer of a call that has changed nothing.
func (s *survey) preview(ids []int64, places int, w *walk, next string) any {
	answer := struct {
		Note    string    `json:"note"`
		Places  int       `json:"places"`
		IDs     []int64   `json:"ids"`
		Objects []finding `json:"objects"`
		remainder
		Searched int    `json:"searched"`
		Complete bool   `json:"complete"`
		Next     string `json:"next_from,omitzero"`
	}{"Nothing was changed. To make these changes, call again with dry_run false and these ids.", places, ids, s.changes, s.remainder, w.searched, next == "" && w.refused == nil, next}
	if len(ids) == 0 {
		answer.Note = "Nothing was changed, and nothing was found that you can change."
	}
	if next != "" {
		answer.Note += " More remain to be searched: make another dry run, with next_from as from."
	}
	return answer
}

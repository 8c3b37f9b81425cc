// Package kses tells whether WordPress would remove something from text saved by a user without
// unfiltered_html, and names it. It does no I/O and never alters the text.
//
// The text is stored as it came, so kses's escaping does not protect it. Hence the invariant: every
// "<" that could open a tag opens a well-formed, allowed one with no other "<" or ">" inside, even
// within a comment or a <textarea>. Whatever state a browser's tokenizer is in, it can then find no
// tag that was not checked.
//
// Each check returns "" for text that passes, and otherwise the first construct that does not, as a
// short printable phrase. [Faults] names them all, but for those that an edit keeps as they are stored.
// A Rules is immutable and safe for concurrent use.
package kses

import (
	"strconv"
	"strings"

	"wp-agent-gateway/internal/text"
)

// Rules are the allow-lists and habits of one version of WordPress.
type Rules struct {
	post, title, comment elements

	uriAttributes, protocols                                 set
	properties, urlProperties, gradientProperties, functions set

	release    release
	uploadHost string
}

// For returns the rules of the site whose index has these routes. A version between two that have
// lists gets the older, stricter one.
func For(hasRoute func(template string) bool) *Rules {
	switch {
	case hasRoute("/wp/v2/icon-collections"): // since 7.1
		return rules71()
	case hasRoute("/wp/v2/font-families"): // since 6.5; no route tells 6.5 from 6.8
		return rules68()
	default:
		return rules61()
	}
}

// WithUploadHost returns rules that also accept an <object> showing a PDF from the host (and port,
// if any) of the site's uploads, as the File block writes it.
func (r *Rules) WithUploadHost(host string) *Rules {
	rules := *r
	rules.uploadHost = host
	return &rules
}

// Content checks post content, excerpts, captions, descriptions, templates and widget text
// (content_save_pre).
func (r *Rules) Content(text string) string {
	if found := r.check(text, r.post); found != "" {
		return found
	}
	return r.globalStylesPost(text)
}

// Title checks a title (title_save_pre).
func (r *Rules) Title(text string) string { return r.check(text, r.title) }

// check reads the text as sent, and again as stored by code that forgets wp_slash.
func (r *Rules) check(text string, allowed elements) string {
	s := scanner{Rules: r, allowed: allowed}
	if found := s.markup(text); found != "" || !strings.Contains(text, `\`) {
		return found
	}
	s.unslashed = true
	if found := s.markup(stripSlashes(text)); found != "" {
		return found + ", once backslashes are stripped"
	}
	return ""
}

// stripSlashes is PHP's stripslashes.
func stripSlashes(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for {
		before, after, _ := strings.Cut(text, `\`)
		out.WriteString(before)
		if after == "" {
			return out.String()
		}
		if after[0] == '0' {
			out.WriteByte(0)
		} else {
			out.WriteByte(after[0])
		}
		text = after[1:]
	}
}

// clip shortens a name or an excerpt for a message.
func clip(s string) string { return text.Shorten(s, 40) }

// quote makes any text short and printable.
func quote(text string) string { return strconv.Quote(clip(text)) }

package replace

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"wp-agent-gateway/internal/text/lazy"
)

// Replacer finds one text, and spells another for each of its places.
type Replacer struct {
	reach     Reach
	isAddress bool
	// forms holds the two texts as they were given, and then with each other use of percent signs.
	forms []pair
	// similar is what a near miss has too, in lower case.
	similar string
	// host is the site's own. ownPath is set if the old address lies there, to what a relative link would have.
	host, ownPath string
}

type pair struct {
	old, new string
	// nested marks an address that is encoded as a value in the query of another.
	nested bool
}

var (
	address  = lazy.Regexp(`^\S*(?:/|[\pL\pN]\.\pL{2})\S*$`)
	bareHost = lazy.Regexp(`^(?:(?:https?:)?//)?[\pL\pN.-]+(?::\d+)?/?$`)
	hostLead = lazy.Regexp(`^(?:(?:https?:)?//)?(?:www\.)?`)
	percent  = lazy.Regexp(`%[[:xdigit:]]{2}`)
	// beyondASCII matches the characters that an address may have either as they are or with percent signs.
	beyondASCII = lazy.Regexp(`[^\x00-\x7f]+|(?:%[89a-fA-F][[:xdigit:]])+`)
)

// New takes both texts as a reader sees them, or with entities. The old one is not empty. host is the site's own.
func New(oldText, newText string, reach Reach, host string) *Replacer {
	given := pair{old: unescape(oldText, htmlEscape()).text, new: unescape(newText, htmlEscape()).text}
	r := &Replacer{reach: reach, forms: []pair{given}, similar: lower(given.old), host: host}
	if r.isAddress = address().MatchString(given.old) && strings.Trim(given.old, "/") != ""; !r.isAddress {
		return r
	}
	if reach == Whole && bareHost().MatchString(given.old) && bareHost().MatchString(given.new) {
		r.reach = Paths // A site that moves takes its pages along.
	}
	r.similar = cmp.Or(strings.TrimRight(hostLead().ReplaceAllString(r.similar, ""), "/"), r.similar)
	if path, isOwn := strings.CutPrefix(r.similar, strings.TrimPrefix(lower(host), "www.")+"/"); isOwn {
		r.ownPath = "/" + path
	}
	nested := func(s string) string { return url.QueryEscape(strings.TrimSuffix(s, "/")) }
	for i, respell := range []func(string) string{withoutPercents, withPercents, nested} {
		upper := pair{respell(given.old), respell(given.new), i == 2}
		for _, form := range []pair{upper, {percent().ReplaceAllStringFunc(upper.old, lower), percent().ReplaceAllStringFunc(upper.new, lower), upper.nested}} {
			if !slices.ContainsFunc(r.forms, func(known pair) bool { return strings.TrimSuffix(known.old, "/") == strings.TrimSuffix(form.old, "/") }) {
				r.forms = append(r.forms, form)
			}
		}
	}
	return r
}

func withoutPercents(s string) string {
	return beyondASCII().ReplaceAllStringFunc(s, func(part string) string {
		if plain, err := url.PathUnescape(part); err == nil && utf8.ValidString(plain) {
			return plain
		}
		return part
	})
}

func withPercents(s string) string {
	return beyondASCII().ReplaceAllStringFunc(withoutPercents(s), func(part string) string {
		if part[0] == '%' {
			return part
		}
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", part), " ", "%")
	})
}

// lower keeps every offset, since it changes only the letters whose two cases are of one length.
func lower(s string) string {
	return strings.Map(func(r rune) rune {
		if small := unicode.ToLower(r); utf8.RuneLen(small) == utf8.RuneLen(r) {
			return small
		}
		return r
	}, s)
}

// done marks a place that has the new text already.
const done Kind = -1

// inSpan returns the places of a span, in order.
func (r *Replacer) inSpan(s span) (places []Place) {
	u := unescape(s.stored, htmlEscape())
	var found []Place
	for _, form := range r.forms {
		found = append(found, r.exact(u.text, form)...)
	}
	found = append(found, r.nearMisses(u.text)...)
	slices.SortStableFunc(found, func(a, b Place) int { return a.Start - b.Start })
	end := 0
	for i, p := range found {
		hidesExact := p.Kind == Similar && i+1 < len(found) && found[i+1].Start < p.End && found[i+1].Kind != Similar
		if p.Start < end || hidesExact {
			continue
		}
		end = p.End
		p.Start, p.End = u.storedAt(p.Start), u.storedAt(p.End)
		switch unread := !r.isAddress && r.reach != Anywhere && !s.isRead(p.Start); {
		case p.Kind == done, unread && p.Kind != Replaced:
			continue
		case p.Kind != Replaced:
		case unread:
			p.Kind = Setting
		case s.form >= code && !inert().MatchString(p.New):
			p.Kind = Unfit
		default:
			p.New = s.spell(p)
		}
		places = append(places, p)
	}
	return places
}

// offsets lists where a text has a part.
func offsets(text, part string) (found []int) {
	for at := 0; part != ""; at += len(part) {
		next := strings.Index(text[at:], part)
		if next < 0 {
			break
		}
		at += next
		found = append(found, at)
	}
	return found
}

// stem leaves out the slash at the end of an address, which names the same page with it and without.
func (r *Replacer) stem(s string) string {
	if r.isAddress {
		return strings.TrimSuffix(s, "/")
	}
	return s
}

func (r *Replacer) exact(text string, form pair) (places []Place) {
	old, replacement := r.stem(form.old), r.stem(form.new)
	within := offsets(replacement, old)
	for _, at := range offsets(text, old) {
		p := Place{Start: at, End: at + len(old), New: replacement}
		p.Kind = r.extent(text, p.Start, p.End, form)
		// Where the new text holds the old, a second run must not replace that again.
		for _, lead := range within {
			if start := at - lead; start >= 0 && strings.HasPrefix(text[start:], replacement) &&
				(r.reach == Anywhere || r.extent(text, start, start+len(replacement), pair{old: form.new, nested: form.nested}) != Longer) {
				p.Kind = done
			}
		}
		hasSlash := r.isAddress && strings.HasPrefix(text[p.End:], "/")
		switch {
		case p.Kind == Replaced && hasSlash && (old != form.old || replacement != form.new || strings.ContainsAny(form.new, "?#") || isFile(form.new)):
			p.End, p.New = p.End+1, form.new
		case p.Kind == Replaced && !hasSlash:
			p.New = form.new
		case p.Kind == Below && r.reach != Whole && !strings.ContainsAny(form.new, "?#"), p.Kind == Longer && r.reach == Anywhere && (hasSlash || old == form.old):
			p.Kind = Replaced
		}
		places = append(places, p)
	}
	return places
}

var fileName = lazy.Regexp(`[^/]/[^/]+\.\w{2,5}$`)

func isFile(address string) bool { return fileName().MatchString(address) }

// extent says whether a part of a text stands by itself, which makes it Replaced, or is Below or Longer.
func (r *Replacer) extent(text string, start, end int, form pair) Kind {
	before, after := text[:start], text[end:]
	if r.continuesBack(before, text[start:end], form) {
		return Longer
	}
	if !r.isAddress {
		if last, _ := utf8.DecodeLastRuneInString(text[start:end]); r.isWordPart(last) && r.continues(after, "_", "-./@") {
			return Longer
		}
		return Replaced
	}
	if form.nested {
		after, _, _ = strings.Cut(after[:min(len(after), 12)], "&")
		after = strings.NewReplacer("%2F", "/", "%2f", "/", "%3F", "?", "%3f", "?", "%23", "#").Replace(after)
	}
	rest, hasSlash := strings.CutPrefix(after, "/")
	switch continues := r.continues(rest, "-_~%+=/", ".,;:!'*@$&("); {
	case continues && hasSlash:
		return Below
	case continues:
		return Longer
	case r.continues(rest, "", "?") && strings.ContainsAny(form.new, "?#"), r.continues(rest, "", "#") && strings.Contains(form.new, "#"):
		return Longer // The address would get two queries, or two fragments.
	}
	return Replaced
}

// continues reports whether a word or an address goes on: with a letter, one of always, or one of joiners and then a letter.
func (r *Replacer) continues(after, always, joiners string) bool {
	next, size := utf8.DecodeRuneInString(after)
	if strings.ContainsRune(joiners, next) {
		next, _ = utf8.DecodeRuneInString(after[size:])
		return r.isWordPart(next)
	}
	return r.isWordPart(next) || strings.ContainsRune(always, next)
}

// continuesBack reports whether a part is the end of a longer word or address.
func (r *Replacer) continuesBack(before, part string, form pair) bool {
	first, _ := utf8.DecodeRuneInString(part)
	last, size := utf8.DecodeLastRuneInString(before)
	switch {
	case first == '/' && strings.HasSuffix(before, "//"+r.host) && (form.new == "" || form.new[0] == '/'):
		return false
	case first == '/' || first == '%':
		return r.isWordPart(last) || last == '/' || last == '.' || last == ':' && !strings.HasPrefix(form.new, "//")
	case !r.isWordPart(first):
		return false
	case strings.ContainsRune("-_./@", last):
		last, _ = utf8.DecodeLastRuneInString(before[:len(before)-size])
	}
	// An address with a scheme may follow the words of a script that has no spaces.
	return r.isWordPart(last) && !unicode.In(last, unspaced...)
}

var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func (r *Replacer) isWordPart(c rune) bool {
	return (unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c)) && (r.isAddress || !unicode.In(c, unspaced...))
}

// nearMisses finds what whoever asks for the old text probably wants to hear of. It also finds the old text itself.
func (r *Replacer) nearMisses(text string) (places []Place) {
	small := lower(text)
	if len(small) != len(text) {
		return nil // It is not UTF-8.
	}
	replacement := r.stem(r.forms[0].new)
	for _, part := range []string{r.similar, r.ownPath} {
		lead := strings.Index(lower(replacement), part)
		for _, at := range offsets(small, part) {
			start := len(strings.TrimSuffix(small[:at], "www."))
			// The new text may itself be one, as when only the scheme changes.
			isNew := lead >= 0 && at >= lead && strings.HasPrefix(text[at-lead:], replacement)
			if !isNew && r.extent(small, start, at+len(part), pair{}) != Longer {
				places = append(places, Place{Start: at, End: at + len(part), Kind: Similar})
			}
		}
	}
	return places
}

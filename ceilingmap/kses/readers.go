package kses

import (
	"html"
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// A script can make code of what it reads from the page. So an allowed element that a kept script may
// read is a piece too, with all that it holds.

var (
	// code matches a script with its attributes, a handler or a frame's own document, or a script's URL.
	// A script that is never closed matches too, since looking for its end again and again would take quadratic time.
	code = regexp.MustCompile(`(?is)<script([^>]*)>?(.*?)(?:</script|$)|[\s"'/](?:on[a-z]+|srcdoc)\s*=\s*("[^"]*"|'[^']*'|[^\s>]*)|script:([^>]*)`)
	// runsText matches code that makes code of a text.
	runsText = regexp.MustCompile(`\beval\b|\bFunction\s*[(.]`)
	// sibling matches code that finds an element by its place alone, and readsText code that may take text from it.
	sibling   = regexp.MustCompile(`\.(?:previous|next)(?:Element)?Sibling\b`)
	readsText = regexp.MustCompile(`\.(?:textContent|(?:inner|outer)(?:Text|HTML)|wholeText|text|html|nodeValue|value|val|data|dataset|getAttribute|attributes|attr|href|src|title|id|className)\b`)
	// insertion matches the way in which loaders place their script, which reads nothing from the sibling that it names.
	insertion = regexp.MustCompile(`\.insertBefore\([^()]*\)`)
	// readsData matches code that names a data- attribute without its prefix.
	readsData = regexp.MustCompile(`\bdataset\b|\.data\(`)
	// notATag matches the parts of a selector that name no tag, and markup that jQuery is to build.
	notATag    = regexp.MustCompile(`[.#:][\w-]+|^\s*<.*`)
	selector   = regexp.MustCompile("(?:querySelector(?:All)?|getElementsByTagName|closest|jQuery|\\$)\\(\\s*[\"'`]([^\"'`]*)")
	ownElement = regexp.MustCompile(`\b(?:this|event)\b`)
	dataType   = regexp.MustCompile(`(?i)\stype\s*=\s*["']?application/(?:ld\+)?json`)
	source     = regexp.MustCompile(`(?i)[\s"'/](?:src|href|xlink:href)\s*=`)
)

// readers is what the scripts of a text show of the elements that they read. A nil one reads nothing.
type readers struct {
	// names holds every word of their code, and tags those in selectors.
	names, tags set
	// blocks names the blocks that hold a script whose code is elsewhere.
	blocks set
	// anything is set if no element is safe from them. The others record a match of the expression of their name.
	anything, sibling, readsText, readsData bool
}

// readersIn returns nil if the pieces run no code.
func readersIn(text string, pieces []piece) (r *readers) {
	for _, p := range pieces {
		piece := text[p.start:p.end]
		if strings.HasPrefix(piece, "<!--") {
			if d, ok := readDelimiter(piece); ok {
				for value := range markupStrings(d.attributes) {
					r = r.with(value, p.block)
				}
			} else if strings.Index(piece, "-->") == len(piece)-len("-->") && !strings.Contains(piece, "--!>") {
				continue // It is commented out.
			}
		}
		if p.isFaulty {
			r = r.with(piece, p.block)
		}
	}
	return r
}

func (r *readers) with(markup, block string) *readers {
	matches := code.FindAllStringSubmatch(markup, maxParts)
	for _, match := range matches {
		if dataType.MatchString(match[1]) {
			continue
		}
		if r == nil {
			r = &readers{names: set{}, tags: set{}, blocks: set{}}
		}
		// A script's own attributes often name the element that it is to fill.
		script := match[2] + " " + html.UnescapeString(match[1]+" "+match[3]+" "+match[4])
		r.blocks[block] = r.blocks[block] || source.MatchString(match[1])
		r.anything = r.anything || len(matches) == maxParts || runsText.MatchString(script)
		r.sibling = r.sibling || sibling.MatchString(insertion.ReplaceAllString(script, ""))
		r.readsText = r.readsText || readsText.MatchString(script)
		r.readsData = r.readsData || readsData.MatchString(script)
		r.learn(r.names, script)
		for _, found := range selector.FindAllStringSubmatch(script, maxParts) {
			r.learn(r.tags, notATag.ReplaceAllString(found[1], " "))
		}
	}
	return r
}

func (r *readers) learn(into set, text string) {
	for word := range wordsOf(text) {
		if len(into) == maxParts {
			r.anything = true
			return
		}
		into[word] = true
	}
}

// wordsOf yields names without case or hyphens, so that data-map-url meets dataset.mapUrl.
func wordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
			return c <= unicode.MaxASCII && c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
		}) {
			if word = lower(strings.ReplaceAll(word, "-", "")); word != "" && !yield(word) {
				return
			}
		}
	}
}

func (r *readers) mayReadAnything() bool { return r != nil && (r.anything || r.sibling && r.readsText) }

// mayRead tells whether a script names the element, or could find it by a name that only its code elsewhere has.
func (r *readers) mayRead(t tag, block string) bool {
	if r == nil {
		return false
	}
	for name, value := range t.attributes() {
		data, isData := strings.CutPrefix(name, "data-")
		switch {
		case isData && r.readsData:
			value = name + " " + data
		case isData, strings.ContainsAny(name, "-:@") && !strings.HasPrefix(name, "aria-"): // such as a framework's ng-app
			value = name
		case name != "id" && name != "class" && name != "name":
			continue
		}
		// The editor gives every image a class.
		if r.blocks[block] && (t.name != "img" || name != "class") {
			return true
		}
		for word := range wordsOf(html.UnescapeString(value)) {
			if r.names[word] {
				return true
			}
		}
	}
	return r.tags[t.name]
}

// readsItsElement tells whether a tag has a handler that may read what the element holds.
func readsItsElement(tag string) bool {
	for _, match := range code.FindAllString(tag, maxParts) {
		if ownElement.MatchString(match) {
			return true
		}
	}
	return false
}

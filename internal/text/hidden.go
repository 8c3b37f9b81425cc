package text

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	softHyphen = '\u00ad'
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	asText     = '\ufe0e'
	asEmoji    = '\ufe0f'
	blackFlag  = '\U0001f3f4'
)

// joiningScripts are spelt with the joiner and the non-joiner.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
	unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
}

// flagTags make the flags of England, Scotland and Wales. Any other run of tag characters is a hidden text.
var flagTags = []string{
	"\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}

// Hidden yields the offset and the bytes of each character that [Printable] escapes.
func Hidden(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var before rune // 0 after a hidden character, so that no run of them passes
		for at := 0; at < len(s); {
			r, size := utf8.DecodeRuneInString(s[at:])
			rest := s[at+size:]
			switch {
			case r == blackFlag:
				size += flagLength(rest)
			case r == utf8.RuneError && size == 1, !visible(r) && !belongs(before, r, rest):
				if !yield(at, s[at:at+size]) {
					return
				}
				r = 0
			}
			before, at = r, at+size
		}
	}
}

func flagLength(s string) int {
	for _, tags := range flagTags {
		if strings.HasPrefix(s, tags) {
			return len(tags)
		}
	}
	return 0
}

func visible(r rune) bool {
	if r < utf8.RuneSelf {
		return ' ' <= r && r <= '~'
	}
	takesInk := unicode.IsGraphic(r) || isPicture(r) || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	return takesInk && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// isPicture takes in all of the emoji's blocks, which fill faster than Go's tables do.
func isPicture(r rune) bool {
	return 0x1f300 <= r && r <= 0x1faff || r >= 0x2190 && unicode.In(r, unicode.So, unicode.Sm)
}

// belongs reports whether an invisible character stands where it is part of a word or an emoji.
func belongs(before, r rune, rest string) bool {
	after, _ := utf8.DecodeRuneInString(rest)
	if rest == "" {
		after = ' '
	}
	if !visible(before) && before != asEmoji {
		return false
	}
	switch r {
	case softHyphen:
		return unicode.In(before, unicode.L, unicode.Mn, unicode.Mc) && unicode.IsLetter(after)
	case joiner, nonJoiner:
		if r == joiner && (isPicture(before) || before == asEmoji) && isPicture(after) {
			return true
		}
		return unicode.In(before, joiningScripts...) || before != ' ' && unicode.In(after, joiningScripts...)
	case asText, asEmoji:
		return isPicture(before) || strings.ContainsRune("©®™‼⁉ℹ〰〽", before) || after == '\u20e3' && strings.ContainsRune("#*0123456789", before)
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.In(before, unicode.Han, unicode.Mongolian)
}

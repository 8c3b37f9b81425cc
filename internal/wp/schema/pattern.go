package schema

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"wp-agent-gateway/internal/text/lazy"
)

const (
	maxInstructions   = 4096
	instructionWeight = 8
	maxFormatBytes    = 1024
)

var (
	// foreign finds what Go may compile but PCRE reads differently, or rejects.
	foreign = lazy.Regexp(strings.Join([]string{
		`\\[#0-9QEvxCpP]`,                          // WordPress's delimiter, back-references, quoting, code points and properties
		`\(\?[^:]`,                                 // flags and named groups
		`\{[\d,]*\s|\{,|\{0\d`,                     // repeats that only some engines know
		`\[:|\[[.=].*[.=]\]`,                       // POSIX classes
		`\\[dDsSwW]-[^\]]`,                         // a range that starts at a class
		`(^\^|[^\[]\^|(^|[^\\])\$|\\[bBAz])[*+?{]`, // a repeated anchor
		`\x00`,
	}, "|"))
	shorthand = lazy.Regexp(`\\[bBdDsSwW]`)
)

// pattern is a PCRE pattern, as rest_validate_json_schema_pattern runs it.
type pattern struct {
	shown        string
	compiled     *regexp.Regexp // nil if Go cannot stand in for PCRE
	instructions int
	asciiOnly    bool // in PHP, \w and its kin cover all of Unicode
}

func (c *compiler) pattern(source string) *pattern {
	p := &pattern{shown: shown(source), asciiOnly: shorthand().MatchString(source)}
	if foreign().MatchString(source) || c.weight > maxCacheWeight {
		return p
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return p
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return p
	}
	p.compiled, _ = regexp.Compile(source) // nil on an error
	p.instructions = len(program.Inst)
	c.weight += p.instructions * instructionWeight
	return p
}

func (w *walk) match(p *pattern, text string) (matched, sure bool) {
	if !w.spend(stepWork+len(text)*(1+p.instructions)) || p.compiled == nil ||
		strings.HasSuffix(text, "\n") || // PCRE's $ also matches before a last newline
		p.asciiOnly && strings.ContainsFunc(text, classedDifferently) {
		return false, false
	}
	return p.compiled.MatchString(text), true
}

func classedDifferently(r rune) bool {
	return r > '~' || r < ' ' && !strings.ContainsRune("\t\n\r", r)
}

// formats holds, for each format that WordPress checks, a shape that all it accepts has.
var formats = map[string]struct {
	shape *regexp.Regexp
	name  string
}{
	"date-time": {regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)?\n?$`), "a date and time, such as 2030-01-31T09:00:00Z"},
	"email":     {regexp.MustCompile(`(?s)^.+@.+\..`), "an email address"},
	"hex-color": {regexp.MustCompile(`^#([A-Fa-f0-9]{3}){1,2}\n?$`), "a hex color, such as #3858e9"},
	"ip":        {regexp.MustCompile(`:|^(\d{1,3}\.){3}\d{1,3}\n?$`), "an IP address"},
	"uuid":      {regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\n?$`), "a UUID in lower case"},
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// parse returns the top of the file's only document, or reports why it cannot.
func parse(r *report, data []byte) *yaml.Node {
	var top *yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			if top == nil {
				r.fail(&place{line: 1}, `the file holds no settings; write some with "gateway init"`)
			}
			return top
		case err != nil:
			line, message := explainSyntax(err, data)
			r.fail(&place{line: max(line, 1)}, "%s", message)
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
			// A stray "---" hides nothing.
		case top != nil:
			r.fail(&place{line: document.Line}, `a second YAML document starts here; remove the "---" and join the two`)
			return nil
		default:
			top = document.Content[0]
		}
	}
}

// explainSyntax passes on only those of the parser's messages that are fixed
// text. The others quote the file, and so might quote a password.
func explainSyntax(err error, data []byte) (line int, message string) {
	const quoteIt = "put quotes around a value that starts with *, & or !"
	fault, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return 1, "not valid YAML; " + quoteIt
	case fault.Stage == yaml.ReaderStage:
		before := data[:min(fault.Mark.Index, len(data))]
		return bytes.Count(before, []byte("\n")) + 1, "a byte here is a control character or is not UTF-8; remove it, or save the file as UTF-8"
	case strings.Contains(fault.Message, "unknown anchor"):
		return fault.Mark.Line, "an alias names no anchor above it; define the anchor first, or " + quoteIt
	case fault.Stage != yaml.ScannerStage && fault.Stage != yaml.ParserStage, strings.Contains(fault.Message, "YAML tag"):
		return fault.Mark.Line, "not valid YAML: a tag or an anchor cannot be read; " + quoteIt
	}
	message = "not valid YAML: " + fault.Message
	if from := fault.ContextMark.Line; from > 0 && from != fault.Mark.Line {
		message += fmt.Sprintf(" (in what starts on line %d)", from)
	}
	return fault.Mark.Line, message + "; " + syntaxRemedy(data, fault.Mark.Line)
}

// syntaxRemedy looks for a usual cause on the line and on the one above it,
// because the parser often notices a line late.
func syntaxRemedy(data []byte, line int) string {
	lines := strings.Split(string(data), "\n")
	for n := min(line, len(lines)); n >= max(line-1, 1); n-- {
		if cause := strayOn(lines[n-1], n); cause != "" {
			return cause
		}
	}
	return "check the indentation and the space after each colon, and put quotes around a value that holds any of : { } [ ] * & ! @ %"
}

// afterQuotes matches a value that only starts with a quoted text, as a policy's test may.
var afterQuotes = regexp.MustCompile(`^(- +)?\w+: +('[^']*'|"[^"\\]*") +[^\s,}\]]`)

// strayOn names what pasting tends to leave on line n, or returns "".
func strayOn(line string, n int) string {
	text, _, _ := strings.Cut(line, "#")
	content := strings.TrimLeft(text, " \t")
	before, _, hasVariable := strings.Cut(content, "${")
	switch {
	case strings.Contains(text[:len(text)-len(content)], "\t"):
		return fmt.Sprintf("line %d is indented with a tab: use spaces", n)
	case strings.HasPrefix(content, "```"):
		return fmt.Sprintf("line %d is a Markdown code fence: remove it", n)
	case strings.Contains(text, "\u00a0"):
		return fmt.Sprintf("line %d has a non-breaking space: use plain spaces", n)
	case strings.ContainsAny(text, curlyQuotes):
		return fmt.Sprintf("line %d has curly quotes: use straight ones", n)
	case afterQuotes.MatchString(content):
		return fmt.Sprintf("line %d goes on after a closing quote: put the other kind of quotes around its whole value", n)
	case hasVariable && strings.ContainsAny(before, "[{") && !strings.HasSuffix(before, `"`):
		return `inside [ ] or { }, put quotes around "${NAME}"`
	}
	return ""
}

// explainPack words a rule pack's faults of syntax as those of the configuration are.
func explainPack(err error, source []byte) string {
	var document yaml.Node
	switch syntax := yaml.NewDecoder(bytes.NewReader(source)).Decode(&document); {
	case errors.Is(syntax, io.EOF):
		return `the file is empty; a pack needs a "name", and rules such as "routes"`
	case syntax != nil:
		line, message := explainSyntax(syntax, source)
		return fmt.Sprintf("line %d: %s", line, message)
	}
	// A stray character can also leave valid YAML with the wrong keys.
	message := strings.Join(strings.Fields(err.Error()), " ")
	for i, line := range strings.Split(string(source), "\n") {
		if cause := strayOn(line, i+1); cause != "" {
			return message + "; " + cause
		}
	}
	return message
}

package console

import (
	"bufio"
	"bytes"
	"html/template"
	"io"
	"strings"

	"wp-agent-gateway/internal/text"
)

// writeVisible writes control characters, direction overrides and invisible characters
// as escapes. It takes the whole page, so that no template can forget a field.
func writeVisible(w io.Writer, html []byte) {
	out := bufio.NewWriter(w)
	for line := range bytes.Lines(html) {
		_, _ = out.WriteString(text.PrintableLines(string(line))) // fails only if the browser has left
	}
	out.Flush()
}

// sentence writes a sentence of ours so that a right-to-left title in it keeps its words in their order.
func sentence(s string) template.HTML {
	var b strings.Builder
	for part, apart := range text.Directions(s) {
		if part = template.HTMLEscapeString(part); apart {
			part = "<bdi>" + part + "</bdi>"
		}
		b.WriteString(part)
	}
	return template.HTML(b.String()) //nolint:gosec // Each part has been escaped.
}

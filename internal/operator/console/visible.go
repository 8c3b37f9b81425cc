package console

import (
	"bufio"
	"bytes"
	"io"

	"wp-agent-gateway/internal/text"
)

// writeVisible writes control characters, direction overrides and invisible characters
// as escapes. It takes the whole page, so that no template can forget a field.
func writeVisible(w io.Writer, html []byte) {
	out := bufio.NewWriter(w)
	// Printable ASCII, tabs and newlines are nearly all of a page.
	plain := func(r rune) bool { return ' ' <= r && r <= '~' || r == '\n' || r == '\t' }
	for len(html) > 0 {
		start := prefixLength(html, plain)
		end := start + prefixLength(html[start:], func(r rune) bool { return !plain(r) })
		_, _ = out.Write(html[:start]) // fails only if the browser has left
		_, _ = out.WriteString(text.Printable(string(html[start:end])))
		html = html[end:]
	}
	out.Flush()
}

func prefixLength(s []byte, belongs func(rune) bool) int {
	return len(s) - len(bytes.TrimLeftFunc(s, belongs))
}

package text

import "fmt"

// Count gives "1 token" and "2 tokens".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// CutAfter splits s after that many characters.
func CutAfter(s string, characters int) (head, rest string) {
	for at := range s {
		if characters == 0 {
			return s[:at], s[at:]
		}
		characters--
	}
	return s, ""
}

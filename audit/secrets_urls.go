package audit

import (
	"bytes"
	"encoding/hex"
	"strings"
)

const (
	// urlSigns are the bytes of which a URL with a credential has at least one.
	urlSigns = "@=%:"
	// maxURLNesting is how deep a URL may lie in the query of others, escaped once more each time.
	maxURLNesting = 2
)

// endsURL is true for the bytes that end a URL in prose, markup or JSON.
func endsURL(b byte) bool { return b <= ' ' || b == '"' || b == '<' || b == '>' }

// withoutURLCredentials replaces the user and password of each URL in text, and the values of its
// secret parameters. It takes linear time, and copies text only if it finds one.
func withoutURLCredentials(text []byte) (clean []byte, found bool) {
	copied := 0
	for end := 0; ; {
		sign := bytes.IndexAny(text[end:], urlSigns)
		if sign < 0 {
			break
		}
		start := end + sign
		for start > end && !endsURL(text[start-1]) {
			start--
		}
		for end += sign; end < len(text) && !endsURL(text[end]); {
			end++
		}
		if word, changed := redactURL(text[start:end], 0); changed {
			clean = append(append(clean, text[copied:start]...), word...)
			copied, found = end, true
		}
	}
	if !found {
		return text, false
	}
	return append(clean, text[copied:]...), true
}

func lengthBefore(text []byte, end byte) int {
	if i := bytes.IndexByte(text, end); i >= 0 {
		return i
	}
	return len(text)
}

// redactURL gives a word without its escapes if they hid a credential.
func redactURL(word []byte, depth int) (clean []byte, changed bool) {
	clean = withoutSecretPairs(withoutUserinfo(word))
	if depth < maxURLNesting && bytes.ContainsAny(clean, `%\`) {
		if nested, changed := redactURL(unescapeURL(clean), depth+1); changed {
			return nested, true
		}
	}
	return clean, !bytes.Equal(clean, word)
}

func withoutUserinfo(word []byte) []byte {
	if bytes.IndexByte(word, '@') < 0 && !bytes.Contains(word, []byte(ellipsis)) {
		return word
	}
	var clean []byte
	for {
		before, rest, found := bytes.Cut(word, []byte("//"))
		clean = append(clean, before...)
		if !found {
			return clean
		}
		clean = append(clean, "//"...)
		authority := rest[:lengthBefore(rest, '/')]
		at := bytes.LastIndexByte(authority, '@')
		if at < 0 && bytes.IndexByte(authority, ':') >= 0 {
			at = bytes.Index(authority, []byte(ellipsis)) // A summary has cut a title short, perhaps in a password.
		}
		if at > 0 {
			clean = append(clean, redactedText...)
			rest = rest[at:]
		}
		word = rest
	}
}

func withoutSecretPairs(word []byte) []byte {
	var clean []byte
	copied := 0
	for at := 0; ; {
		equals := bytes.IndexByte(word[at:], '=')
		if equals < 0 {
			break
		}
		// The ";" is that of "&amp;", and the "#" that of OAuth's fragment.
		divider := bytes.LastIndexAny(word[at:at+equals], "?&;#")
		name := word[at+divider+1 : at+equals]
		at += equals + 1
		if bytes.IndexByte(name, '%') >= 0 {
			name = unescapeURL(name)
		}
		if len(name) < len("pw") || at == len(word) || word[at] == '&' {
			continue
		}
		if looksSecret(name) || divider >= 0 && isSecretInQuery(name) {
			clean = append(append(clean, word[copied:at]...), redactedText...)
			at += lengthBefore(word[at:], '&')
			copied = at
		}
	}
	if clean == nil {
		return word
	}
	return append(clean, word[copied:]...)
}

// isSecretInQuery lists the names that are innocent as a key of JSON, and a credential in a URL.
func isSecretInQuery(name []byte) bool {
	switch lower := strings.ToLower(string(name)); lower {
	case "key", "code", "sig", "hmac":
		return true
	default:
		return strings.HasSuffix(lower, "signature") || strings.HasSuffix(lower, "-key") || strings.HasSuffix(lower, "_key") && lower != "meta_key"
	}
}

// unescapeURL undoes a query's escapes, and those that a block's attributes have. Unlike url.PathUnescape, it passes over a broken one.
func unescapeURL(word []byte) []byte {
	plain := make([]byte, 0, len(word))
	for len(word) > 0 {
		b, size := word[0], 1
		digits := word[1:]
		if bytes.HasPrefix(word, []byte(`\u00`)) {
			digits = word[4:]
		} else if b != '%' {
			digits = nil
		}
		var decoded [1]byte
		if len(digits) >= 2 {
			if _, err := hex.Decode(decoded[:], digits[:2]); err == nil {
				b, size = decoded[0], len(word)-len(digits)+2
			}
		} else if bytes.HasPrefix(word, []byte(`\/`)) {
			b, size = '/', 2
		}
		plain = append(plain, b)
		word = word[size:]
	}
	return plain
}

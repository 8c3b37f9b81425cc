package rawjson

import "bytes"

// span is where a member lies in the bytes of its object.
type span struct{ name, nameEnd, value, end int }

// memberAt finds the member whose name starts at v[at].
func memberAt(v []byte, at int) span {
	nameEnd := skipString(v, at)
	value := skipFiller(v, nameEnd)
	return span{at, nameEnd, value, skipValue(v, value)}
}

// inside returns the offset of a container's first entry, or of its end if it has none.
func inside(v []byte, at int) int { return skipFiller(v, skipFiller(v, at)+1) }

func isFiller(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipFiller(v []byte, at int) int {
	for isFiller(v[at]) {
		at++
	}
	return at
}

// skipValue returns the offset just past the value that starts at v[at].
func skipValue(v []byte, at int) int {
	switch v[at] {
	case '"':
		return skipString(v, at)
	case '{', '[':
		for depth := 0; ; at++ {
			switch v[at] {
			case '"':
				at = skipString(v, at) - 1
			case '{', '[':
				depth++
			case '}', ']':
				depth--
				if depth == 0 {
					return at + 1
				}
			}
		}
	}
	for !isFiller(v[at]) && v[at] != '}' && v[at] != ']' {
		at++
	}
	return at
}

func skipString(v []byte, at int) int {
	for {
		at += 1 + bytes.IndexByte(v[at+1:], '"')
		escapes := 0
		for v[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at + 1
		}
	}
}

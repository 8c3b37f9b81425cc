package audit

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// minShare is the least room in which a shortened value still says something.
	minShare = 64
	// Each level reads its values again, so these two bound the work.
	maxShortenDepth = 6
	maxPartsWeighed = 4096

	truncatedMember = truncatedJSON + ":true"
)

// part is a member of an object or, without a name, an element of an array.
type part struct {
	name, value []byte
	room        int // for the value; 0 leaves the part out
}

// overhead is the bytes of a part besides its value: the name, a colon and a comma.
func (p *part) overhead() int { return len(p.name) + 2 }

// appendShortened appends compact, valid JSON in at most room bytes. A value that
// does not fit must be given at least minShare.
func appendShortened(dst, value []byte, room, depth int) []byte {
	switch {
	case len(value) <= room:
		return append(dst, value...)
	case value[0] == '"':
		return appendShortenedString(dst, value, room)
	case value[0] != '{' && value[0] != '[', depth >= maxShortenDepth:
		return append(dst, truncatedJSON...)
	}

	isObject := value[0] == '{'
	room -= len("{}") + len(truncatedMember)
	parts, complete := split(value, isObject, room)
	share(parts, room)
	dst = append(dst, value[0])
	for _, p := range parts {
		if p.room == 0 {
			complete = false
			continue
		}
		if isObject {
			dst = append(append(dst, p.name...), ':')
		}
		dst = append(appendShortened(dst, p.value, p.room, depth+1), ',')
	}
	switch {
	case complete:
		dst = bytes.TrimSuffix(dst, []byte(","))
	case isObject:
		dst = append(dst, truncatedMember...)
	default:
		dst = append(dst, truncatedJSON...)
	}
	return append(dst, value[len(value)-1])
}

// appendShortenedString cuts a quoted string between characters and escapes.
func appendShortenedString(dst, quoted []byte, room int) []byte {
	end := cutPoint(quoted, room-len(ellipsis+`"`))
	for i := 0; i < end; i++ {
		if quoted[i] != '\\' {
			continue
		}
		size := len(`\n`)
		if quoted[i+1] == 'u' {
			size = len(`\u0000`)
		}
		if i+size > end {
			end = i
		}
		i += size - 1
	}
	return append(append(dst, quoted[:end]...), ellipsis+`"`...)
}

// split returns an object's members, or as many of an array's first elements as room can show.
func split(container []byte, isObject bool, room int) (parts []part, complete bool) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(container), lenient)
	next := func() []byte {
		v, _ := dec.ReadValue() // The redactor wrote it, so it is valid.
		end := int(dec.InputOffset())
		return container[end-len(v) : end]
	}
	_, err := dec.ReadToken()
	complete = true
	for err == nil && len(parts) < maxPartsWeighed {
		if kind := dec.PeekKind(); kind == '}' || kind == ']' {
			return parts, complete
		}
		var p part
		if isObject {
			p.name = next()
		}
		p.value = next()
		room -= p.overhead() + min(len(p.value), minShare)
		if room < 0 && !isObject {
			break
		}
		if string(p.name) == truncatedJSON { // The marker must not repeat a name.
			complete = false
			continue
		}
		parts = append(parts, p)
	}
	return parts, false
}

// share divides room: each part, smallest first, gets the least that shows it, and
// then the parts that want more get equal shares of the rest.
func share(parts []part, room int) {
	order := make([]*part, len(parts))
	for i := range parts {
		order[i] = &parts[i]
	}
	slices.SortStableFunc(order, func(a, b *part) int {
		return cmp.Compare(a.overhead()+len(a.value), b.overhead()+len(b.value))
	})
	var wanting []*part
	for _, p := range order {
		least := min(len(p.value), minShare)
		if p.overhead()+least > room {
			continue
		}
		p.room = least
		room -= p.overhead() + least
		if least < len(p.value) {
			wanting = append(wanting, p)
		}
	}
	for i, p := range wanting {
		more := min(len(p.value)-p.room, room/(len(wanting)-i))
		p.room += more
		room -= more
	}
}

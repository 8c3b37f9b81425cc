package audit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Path leads from the top of a call's parameters to a sensitive value. A step is a
// member's name, an element's index, or "*" for any member or element.
type Path []string

const anyMember = "*"

// descend follows paths one step, and reports whether one ends there. A path that does
// not mention an array passes through it, so "accounts.iban" covers every account.
func descend(paths []Path, step []byte, inArray bool) (below []Path, ends bool) {
	for _, p := range paths {
		switch matches := p[0] == anyMember || p[0] == string(step); {
		case matches && len(p) == 1:
			return nil, true
		case matches:
			below = append(below, p[1:])
		case inArray:
			below = append(below, p)
		}
	}
	return below, false
}

// SensitivePaths returns the paths that an input schema marks sensitive, x-sensitive,
// secret or writeOnly, and the declared dotted paths. root is the parameter that holds
// the input, or "" when the parameters are the input. An unreadable schema makes the
// whole input sensitive.
func SensitivePaths(root string, schema jsontext.Value, declared []string) []Path {
	var top Path
	if root != "" {
		top = Path{root}
	}
	var node any
	if len(schema) > 0 && json.Unmarshal(schema, &node, lenient) != nil {
		return []Path{top}
	}
	keywords, _ := node.(map[string]any)
	paths := markFinder{behindRefs: holdsMark(keywords["$defs"]) || holdsMark(keywords["definitions"])}.appendTo(nil, top, node)
	for _, dotted := range declared {
		dotted = strings.TrimSpace(dotted)
		if dotted != "" {
			paths = append(paths, slices.Concat(top, strings.Split(dotted, ".")))
		}
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

// markFinder finds the marked parts of a schema.
type markFinder struct {
	// behindRefs is set if a definition has a mark. References can form a loop, so they are not
	// followed: every value that one describes is then sensitive.
	behindRefs bool
}

func holdsMark(definitions any) bool {
	return len(markFinder{}.appendTo(nil, nil, map[string]any{"properties": definitions})) > 0
}

// appendTo ignores what is not an object, such as the [] that PHP writes for {}.
func (m markFinder) appendTo(paths []Path, at Path, node any) []Path {
	schema, _ := node.(map[string]any)
	if isMarked(schema) || m.behindRefs && schema["$ref"] != nil {
		return append(paths, at)
	}
	below := func(step string) Path { return slices.Concat(at, Path{step}) }
	for keyword, value := range schema {
		members, _ := value.(map[string]any)
		list, _ := value.([]any)
		switch keyword {
		case "properties":
			for name, member := range members {
				paths = m.appendTo(paths, below(name), member)
			}
		case "patternProperties":
			for _, member := range members {
				paths = m.appendTo(paths, below(anyMember), member)
			}
		case "items", "prefixItems", "additionalItems", "additionalProperties":
			paths = m.appendTo(paths, below(anyMember), value)
			for i, element := range list {
				paths = m.appendTo(paths, below(strconv.Itoa(i)), element)
			}
		case "oneOf", "anyOf", "allOf":
			for _, alternative := range list {
				paths = m.appendTo(paths, at, alternative)
			}
		}
	}
	return paths
}

// isMarked reads a mark as PHP's empty does, since a plugin may well write 1 for true.
func isMarked(schema map[string]any) bool {
	for _, mark := range [...]string{"sensitive", "x-sensitive", "secret", "writeOnly"} {
		switch schema[mark] {
		case nil, false, 0.0, "", "0":
		default:
			return true
		}
	}
	return false
}

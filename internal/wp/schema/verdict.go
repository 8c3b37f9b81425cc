package schema

import (
	"fmt"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/lazy"
)

const (
	maxQuoted = 80 // characters of a name, a pattern or an allowed value
	maxListed = 20
)

var plainName = lazy.Regexp(`^[A-Za-z_][\w-]{0,63}$`)

// verdict is what WordPress would say of a value. The zero value is that it surely accepts it.
// Doubt is kept apart from acceptance because under oneOf an acceptance can cause a refusal.
type verdict struct {
	unsure    bool
	problem   string
	path      string // below the value judged
	wrongType bool
}

func unsure() verdict { return verdict{unsure: true} }

func refuse(format string, args ...any) verdict {
	return verdict{problem: fmt.Sprintf(format, args...)}
}

func (v verdict) refused() bool { return v.problem != "" }

// and joins two conditions that must both hold. The first refusal stands, whatever else is in doubt.
func (v verdict) and(next verdict) verdict {
	if v.refused() || !next.refused() && v.unsure {
		return v
	}
	return next
}

func (v verdict) inProperty(name string) verdict {
	if v.refused() {
		v.path = propertyStep(name) + v.path
	}
	return v
}

func propertyStep(name string) string {
	if plainName().MatchString(name) {
		return "." + name
	}
	return fmt.Sprintf("[%.*q]", maxQuoted, name)
}

func (v verdict) inItem(index int) verdict {
	if v.refused() {
		v.path = "[" + strconv.Itoa(index) + "]" + v.path
	}
	return v
}

// shown makes a part of the schema fit for a sentence.
func shown(part string) string { return text.Printable(text.Shorten(part, maxQuoted)) }

func listed(parts []string) string {
	var words []string
	for _, part := range parts[:min(len(parts), maxListed)] {
		words = append(words, shown(part))
	}
	if len(parts) > maxListed {
		words = append(words, "…")
	}
	return strings.Join(words, ", ")
}

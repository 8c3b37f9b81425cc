package rawjson

import (
	"bytes"
	"iter"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Outline says where things lie in a text, so that what has been read once to check it need not be read again.
// It marks the rows of a list, the members of each row, and the deeper members that were watched for.
// An object is its own only row.
type Outline struct {
	text  jsontext.Value
	marks []Mark
	row   Path
}

// Mark is the place of a member, or of a row in a list.
type Mark struct {
	name, nameEnd, value, end int32
	// Path leads to the object or the array that it is in.
	Path Path
}

// Path tells which containers lie around a value. It has a bit for each, which is set for an object.
type Path uint32

// Top is the path of the whole text.
const Top Path = 1

// InObject returns the path of the members of an object at p.
func (p Path) InObject() Path { return p<<1 | 1 }

// InArray returns the path of the elements of an array at p.
func (p Path) InArray() Path { return p << 1 }

// Watched holds names of members. They are known only as PHP writes them, without needless escapes.
type Watched []string

func (w Watched) has(name []byte) bool {
	for _, watched := range w {
		if string(name) == watched {
			return true
		}
	}
	return false
}

const (
	// A text past any of these limits has no outline, which keeps an outline small.
	maxOutlined = 1 << 30
	maxMarks    = 1 << 14
	maxPath     = 1 << 30
)

type checker struct {
	Outline
	watched Watched
	model   model
	shifts  []shift
	// gaveUp is set once the text has turned out to be past a limit.
	gaveUp bool
}

var checkers = sync.Pool{New: func() any { return new(checker) }}

// Check reports whether a text is JSON. It allows invalid UTF-8 and repeated names.
// The outline is nil for a text that is nested very deep, or has very many rows.
func Check(text []byte, watched Watched) (_ *Outline, valid bool) {
	c := checkers.Get().(*checker)
	defer func() {
		c.text = nil
		checkers.Put(c)
	}()
	c.Outline, c.model = Outline{text, c.marks[:0], Top.InObject()}, model{leaves: c.model.leaves[:0]}
	c.watched, c.gaveUp = watched, len(text) > maxOutlined
	start, first := token(text, 0)
	if first == '[' {
		c.row = Top.InArray().InObject()
	}
	end, _ := token(text, c.value(start, Top))
	switch {
	case c.gaveUp:
		return nil, c.text.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	case end != len(text):
		return nil, false
	}
	return &Outline{text, slices.Clone(c.marks), c.row}, true
}

// follows reports whether the checker goes on to the next entry of a container.
func (c *checker) follows(path Path) bool {
	if path >= maxPath || len(c.marks) >= maxMarks || len(c.model.leaves) >= maxMarks {
		c.gaveUp = true
	}
	return !c.gaveUp
}

//nolint:gosec // The offsets are below maxOutlined.
func (c *checker) markedValue(name, nameEnd, value int, path Path) int {
	i := len(c.marks)
	c.marks = append(c.marks, Mark{int32(name), int32(nameEnd), int32(value), 0, path})
	end := c.value(value, path)
	c.marks[i].end = int32(end)
	return end
}

// IsOf reports whether the outline was made of these very bytes. It may be nil.
func (o *Outline) IsOf(text []byte) bool {
	return o != nil && len(text) == len(o.text) && &text[0] == &o.text[0]
}

// RowPath returns the path of a row's members.
func (o *Outline) RowPath() Path { return o.row }

// Members yields each marked member with its name, in the order of the text.
func (o *Outline) Members() iter.Seq2[[]byte, Mark] {
	return func(yield func([]byte, Mark) bool) {
		for _, m := range o.marks {
			if m.name != m.nameEnd && !yield(o.text[m.name+1:m.nameEnd-1], m) {
				return
			}
		}
	}
}

// Span returns the offsets of the start and the end of the marked value.
func (m Mark) Span() (start, end int) { return int(m.value), int(m.end) }

// Follows reports whether the member is the next after another, in the same object.
func (m Mark) Follows(other Mark) bool { return m.Path == other.Path && m.name == other.end+1 }

// Rows returns what [Rows] does for a list, and the only row of an object.
func (o *Outline) Rows() []Row {
	var rows []Row
	if o.text.Kind() == '{' {
		rows = []Row{{o.text, Object{}}}
	}
	all := make(Object, 0, len(o.marks))
	var last Object
	for _, m := range o.marks {
		value := o.text[m.value:m.end:m.end]
		switch m.Path {
		case Top.InArray():
			if len(rows) > 0 {
				last = rows[len(rows)-1].Members
			}
			rows = append(rows, Row{Value: value})
			if value[0] == '{' {
				rows[len(rows)-1].Members = Object{}
			}
		case o.row:
			row := &rows[len(rows)-1]
			all = append(all, Member{nameLike(o.text[m.name:m.nameEnd], last, len(row.Members)), value})
			row.Members = slices.Clip(all[len(all)-len(row.Members)-1:])
		}
	}
	return rows
}

// nameLike returns the text of a name, without an allocation if the row before has it in the same place.
func nameLike(quoted []byte, last Object, place int) string {
	if name := quoted[1 : len(quoted)-1]; place < len(last) && string(name) == last[place].Name && bytes.IndexByte(name, '\\') < 0 {
		return last[place].Name
	}
	return String(quoted)
}

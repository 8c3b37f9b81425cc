package rawjson

import (
	"bytes"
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
	// The outline of one row of a list covers only a part of the text.
	start, end int
	// room is where Rows puts the members of all rows.
	room Object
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
	text    []byte
	marks   []Mark
	row     Path
	watched Watched
	model   model
	shifts  []shift
	// gaveUp is set once the text has turned out to be past a limit.
	gaveUp bool
}

var checkers = sync.Pool{New: func() any { return new(checker) }}

// Check reports whether a text is JSON. It allows invalid UTF-8 and repeated names.
// The outline is nil for a text that is nested very deep, or has very many rows.
// It takes the memory of spare, which may be nil. Nothing that came from spare may be used again.
func Check(text []byte, watched Watched, spare *Outline) (_ *Outline, valid bool) {
	c := checkers.Get().(*checker)
	defer func() {
		c.text = nil
		checkers.Put(c)
	}()
	c.text, c.marks, c.row, c.model = text, c.marks[:0], Top.InObject(), model{leaves: c.model.leaves[:0]}
	c.watched, c.gaveUp = watched, len(text) > maxOutlined
	start, first := token(text, 0)
	if first == '[' {
		c.row = Top.InArray().InObject()
	}
	end, _ := token(text, c.value(start, Top))
	switch {
	case c.gaveUp:
		return nil, jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	case end != len(text):
		return nil, false
	case spare == nil:
		spare = new(Outline)
	}
	// A member that no later text overwrites would keep its own text in memory.
	for i := range spare.room {
		spare.room[i].Value = nil
	}
	*spare = Outline{text, append(spare.marks[:0], c.marks...), c.row, 0, len(text), spare.room[:0]}
	return spare, true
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

// Text returns the text that all offsets are into.
func (o *Outline) Text() jsontext.Value { return o.text }

// Span returns the offsets of the start and the end of what is outlined.
func (o *Outline) Span() (start, end int) { return o.start, o.end }

// Marks returns the marks, in the order of the text.
func (o *Outline) Marks() []Mark { return o.marks }

// Name returns a member's name as it is written in the outline's text, and nil for a row.
func (m Mark) Name(text []byte) []byte {
	if m.name == m.nameEnd {
		return nil
	}
	return text[m.name+1 : m.nameEnd-1]
}

// Span returns the offsets of the start and the end of the marked value.
func (m Mark) Span() (start, end int) { return int(m.value), int(m.end) }

// Follows reports whether the member is the next after another, in the same object.
func (m Mark) Follows(other Mark) bool { return m.Path == other.Path && m.name == other.end+1 }

// Rows returns what [Rows] does for a list, and the only row of an object. Each has its own outline.
func (o *Outline) Rows() []Row {
	members := 0
	for _, m := range o.marks {
		if m.Path == o.row {
			members++
		}
	}
	o.room = slices.Grow(o.room, members+1) // An empty object's members are not nil.
	last := o.room[len(o.room):cap(o.room)] // A spare's earlier text may have had the same names.
	if o.text.Kind() == '{' {
		return []Row{{o.text, o.members(o.marks, last), o}}
	}
	outlines := make([]Outline, 0, min(len(o.marks)-members, 100))
	for first := 0; first < len(o.marks); {
		next := first + 1
		for next < len(o.marks) && o.marks[next].Path != Top.InArray() {
			next++
		}
		start, end := o.marks[first].Span()
		outlines = append(outlines, Outline{o.text, o.marks[first+1 : next], o.row, start, end, nil})
		first = next
	}
	rows := slices.Grow([]Row(nil), len(outlines))
	for i := range outlines {
		outline := &outlines[i]
		row := Row{Value: o.text[outline.start:outline.end:outline.end], Outline: outline}
		if row.Value[0] == '{' {
			row.Members = o.members(outline.marks, last)
			last = row.Members
		}
		rows = append(rows, row)
	}
	return rows
}

// members returns those of one row. last is the row before it.
func (o *Outline) members(marks []Mark, last Object) Object {
	object := o.room[len(o.room):]
	for _, m := range marks {
		if m.Path == o.row {
			object = append(object, Member{nameLike(o.text[m.name:m.nameEnd], last, len(object)), o.text[m.value:m.end:m.end]})
		}
	}
	o.room = o.room[:len(o.room)+len(object)]
	return slices.Clip(object)
}

// nameLike returns the text of a name, without an allocation if the row before has it in the same place.
func nameLike(quoted []byte, last Object, place int) string {
	if name := quoted[1 : len(quoted)-1]; place < len(last) && string(name) == last[place].Name && bytes.IndexByte(name, '\\') < 0 {
		return last[place].Name
	}
	return String(quoted)
}

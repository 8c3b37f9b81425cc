package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/operator/console/postview"
	"wp-agent-gateway/internal/text"
)

// This file lists what a view cannot show, and says in words how an edit changes that.

// noteLength is how many characters of a note show before it is opened.
const noteLength = 240

// note is a postview.Note that stands for all that are equal to it.
type note struct {
	postview.Note
	Times int
	// Change is added or removed where an edit does that. Was is the note that an edit has turned into this one.
	Change string
	Was    *postview.Note
}

// Warns reports whether the note is a warning about what will be stored.
func (n note) Warns() bool { return n.Level == postview.Warning && n.Change != removed }

// Start is the part of the detail that always shows.
func (n note) Start() string { return text.Shorten(n.Detail, noteLength) }

// noteList has notes by how much they matter. Each list is in the order of the text, but warnings come first.
type noteList struct{ Plain, Folded, Formatting []note }

func (l *noteList) add(n note) {
	level := n.Level
	if n.Was != nil {
		level = max(level, n.Was.Level)
	}
	switch {
	case level == postview.Formatting:
		l.Formatting = append(l.Formatting, n)
	case level == postview.Mention && n.Change == "" && n.Was == nil:
		l.Folded = append(l.Folded, n)
	default:
		l.Plain = append(l.Plain, n)
	}
}

func listNotes(all []postview.Note) (list noteList) {
	times := map[postview.Note]int{}
	for _, n := range all {
		times[n]++
	}
	for _, n := range all {
		if times[n] > 0 {
			list.add(note{Note: n, Times: times[n]})
			delete(times, n)
		}
	}
	slices.SortStableFunc(list.Plain, func(a, b note) int { return int(b.Level - a.Level) })
	return list
}

// FoldedLabels sums the folded notes up, as in "Link (3), Image description".
func (l noteList) FoldedLabels() string {
	var labels []string
	counts := map[string]int{}
	for _, n := range l.Folded {
		if counts[n.Label]++; counts[n.Label] == 1 {
			labels = append(labels, n.Label)
		}
	}
	for i, label := range labels {
		if counts[label] > 1 {
			labels[i] = fmt.Sprintf("%s (%d)", label, counts[label])
		}
	}
	return strings.Join(labels, " · ")
}

// edit is how a call changes one text.
type edit struct {
	Label string
	// Words is nil if they stay the same.
	Words []piece
	Notes noteList
}

func (d *differ) editOf(label string, from, to postview.View) edit {
	e := edit{Label: label, Notes: d.compareNotes(from.Notes, to.Notes)}
	if from.Text != to.Text {
		e.Words = fold(d.diff(from.Text+"\n", to.Text+"\n"))
	}
	return e
}

// compareNotes compares the notes in their order, so that two links that swap their targets differ too.
func (d *differ) compareNotes(from, to []postview.Note) (changes noteList) {
	numbers := map[postview.Note]string{}
	lines := func(notes []postview.Note) (lines []string) {
		for _, n := range notes {
			if numbers[n] == "" {
				numbers[n] = strconv.Itoa(len(numbers)) + "\n"
			}
			lines = append(lines, numbers[n])
		}
		return lines
	}
	var gone []postview.Note
	for _, p := range d.edits(lines(from), lines(to)) {
		count := strings.Count(p.Text, "\n")
		switch p.Kind {
		case removed:
			gone, from = from[:count], from[count:]
			continue
		case added:
			changes.addReplaced(gone, to[:count])
		default:
			changes.addReplaced(gone, nil)
			from = from[count:]
		}
		gone, to = nil, to[count:]
	}
	changes.addReplaced(gone, nil)
	return changes
}

// addReplaced pairs each new note with the first old one of its kind.
func (l *noteList) addReplaced(old, fresh []postview.Note) {
	waiting, paired := map[string][]int{}, map[int]bool{}
	for i, n := range old {
		waiting[n.Kind] = append(waiting[n.Kind], i)
	}
	for _, n := range fresh {
		like := waiting[n.Kind]
		if len(like) == 0 {
			l.add(note{Note: n, Change: added})
			continue
		}
		if old[like[0]] != n {
			l.add(note{Note: n, Was: &old[like[0]]})
		}
		waiting[n.Kind], paired[like[0]] = like[1:], true
	}
	for i, n := range old {
		if !paired[i] {
			l.add(note{Note: n, Change: removed})
		}
	}
}

package undo

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file works out, without I/O, whether a change can be taken back.

// assess compares the object as it is now, or nil if it is gone, with what the agent found and left.
// Undone means that the object itself needs no call.
func (s *Snapshots) assess(now *snapshot.Snapshot) (State, string) {
	switch {
	case s.Subject.Creates && (now == nil || inTrash(now)):
		return Undone, goneAlready
	case now == nil:
		return Skipped, "It no longer exists."
	case s.After == nil && len(s.Before.Changed(now)) == 0:
		// The step is only skipped, because the site may still be at work on the write.
		return Skipped, "The write's outcome is unknown, and it has left no trace so far."
	case s.After == nil && !s.explains(now):
		return Skipped, "The write's outcome is unknown, and its changes cannot be told from someone else's."
	case s.After == nil:
		s.setAfter(now)
	}
	back := !s.Subject.Creates && len(s.written()) > 0 && len(s.notBack(now)) == 0
	if back && s.Begun {
		return Undone, "Finish an undo that was interrupted."
	} else if back {
		return Skipped, "Someone has put it back already."
	}
	if since := s.changedSince(now); len(since) > 0 {
		return Skipped, "It has been changed since: " + strings.Join(since, ", ") + "."
	}
	if s.place != "" && (s.trashes() || now.Text("status") == "publish" && slices.Contains(s.written(), "status")) {
		return Skipped, "It is now the site's " + s.place + ". Choose another first."
	}
	if len(s.lost) > 0 && len(s.written()) == 0 {
		return Impossible, s.loss()
	}
	if s.damage != "" {
		return Impossible, s.damage
	}
	return Ready, strings.TrimSpace(s.action() + " " + s.loss())
}

// loss names what cannot be put back, or is "".
func (s *Snapshots) loss() string {
	if len(s.lost) == 0 {
		return ""
	}
	return "Cannot restore " + strings.Join(s.lost, ", ") + ": the old markup needs unfiltered_html, which the WordPress user lacks."
}

const publishesOverdue = "Its scheduled date has passed, so this publishes it at once."

// publishingNote warns of an undo that makes a post public, or is "".
func (s *Snapshots) publishingNote(now *snapshot.Snapshot, at time.Time) string {
	if s.Subject.Kind != ceilingmap.Post || s.trashes() {
		return ""
	}
	switch next, public := s.reverted(now), now.Text("status") == "publish"; {
	case next.Overdue(at) && public:
		return "Its scheduled date has passed, so it stays public."
	case next.Overdue(at):
		return publishesOverdue
	case next.Text("status") == "publish" && !public:
		return "This makes it public."
	}
	return ""
}

// changedSince lists the fields that someone else has changed since the write.
func (s *Snapshots) changedSince(now *snapshot.Snapshot) []string {
	return slices.DeleteFunc(s.After.Changed(now), func(name string) bool {
		switch {
		case s.Subject.Kind == ceilingmap.SiteSettings && !slices.Contains(s.written(), name):
			return true // each setting stands alone
		case name == "status" && cameDue(s.After, now), s.isClientField(name):
			return true
		case name == "status" && s.Subject.Creates && now.Text(name) == postTrashed:
			return true // it was the comment's post that changed
		}
		return s.Begun && !slices.Contains(s.Before.Changed(now), name) // the undo's own first call
	})
}

// cameDue reports whether a scheduled post has been published, as WordPress does by itself.
func cameDue(then, now *snapshot.Snapshot) bool {
	return then.Text("status") == "future" && now.Text("status") == "publish" && then.Text("date") == now.Text("date")
}

// slowestWrite is how long after it was sent a save can still be a write's own.
const slowestWrite = 5 * time.Minute

// explains reports whether a write that got no answer accounts for all that has changed.
func (s *Snapshots) explains(now *snapshot.Snapshot) bool {
	if now.SavedAt.After(s.SentAt.Add(slowestWrite)) {
		return false // a person may have done by hand what the write failed to
	}
	newStatus := s.Before.Text("status") != now.Text("status")
	return !slices.ContainsFunc(s.Before.Changed(now), func(name string) bool {
		switch {
		case s.sent().Same(now, name), s.isClientField(name):
			return false
		case name == "date" || name == "date_gmt":
			return (!s.Before.Floating || !newStatus) && !bytes.Equal(s.Sent["date"], now.Fields["date"])
		case name == "slug":
			return !newStatus || s.Before.Text("slug") != "" && !inTrash(now)
		}
		return name != "sticky" || !inTrash(now)
	})
}

// setAfter notes the object as the write left it.
func (s *Snapshots) setAfter(after *snapshot.Snapshot) {
	s.After, s.Sent, s.SentDigests = after, nil, nil
	// A floating date moves with every save, so one that stayed was the draft's own.
	if s.Before != nil && s.Before.Text("date") == after.Text("date") && s.Before.Modified != after.Modified {
		s.Before.Floating = s.Before.Floating && after.Floating
	}
}

// written lists the fields that the write changed, and that can be put back.
func (s *Snapshots) written() []string {
	return slices.DeleteFunc(s.Before.Changed(s.After), func(name string) bool { return slices.Contains(s.lost, name) })
}

// notBack lists the written fields that are not as they were before the write.
func (s *Snapshots) notBack(now *snapshot.Snapshot) []string {
	written := s.written()
	return slices.DeleteFunc(s.Before.Changed(now), func(name string) bool {
		cameDue := name == "status" && cameDue(s.Before, now)
		cannotBeEmptied := s.isClientField(name) && s.Before.Text(name) == ""
		return cameDue || cannotBeEmptied || !slices.Contains(written, name)
	})
}

// isClientField is true of a comment's address and browser, which every update over REST replaces.
func (s *Snapshots) isClientField(name string) bool {
	return s.Subject.Kind == ceilingmap.Comment && (name == "author_ip" || name == "author_user_agent")
}

func inTrash(object *snapshot.Snapshot) bool { return object.Text("status") == "trash" }

// trashes reports whether taking the change back means the trash.
func (s *Snapshots) trashes() bool {
	return s.Subject.Creates || inTrash(s.Before) && !inTrash(s.After)
}

// action says what the undo does.
func (s *Snapshots) action() string {
	switch {
	case s.trashes():
		return "Move it to the trash."
	case inTrash(s.After) && !inTrash(s.Before):
		return "Restore it from the trash."
	}
	names := s.written()
	if named := slices.DeleteFunc(slices.Clone(names), s.isClientField); len(named) > 0 {
		names = named
	}
	return "Put back " + strings.Join(names, ", ") + "." + s.lostDateNote()
}

// lostDateNote names the date of a draft that the agent gave another, and that comes back without one.
// REST does not tell a floating date from that of a draft which has not been saved since it was created.
func (s *Snapshots) lostDateNote() string {
	date, err := time.Parse(wprest.DateLayout, s.After.Text("date_gmt"))
	if err != nil || !s.Before.Floating || !slices.Contains(s.written(), "date") || date.Sub(s.After.SavedAt).Abs() < time.Minute {
		return ""
	}
	return " It will have no date of its own; it showed " + s.Before.Text("date") + "."
}

// reverted predicts the object once the change is taken back.
func (s *Snapshots) reverted(now *snapshot.Snapshot) *snapshot.Snapshot {
	if s.Subject.Creates {
		return nil
	}
	next := now.Clone()
	next.Floating = s.Before.Floating
	for _, name := range s.written() {
		next.Take(s.Before, name)
	}
	return next
}

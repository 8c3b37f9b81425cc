package undo

import (
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/snapshot"
)

// This file tells a write's own work from what someone else saved in the same moment.
// Both show as a difference between the snapshots from before and after it.

// Sighting says how the object was seen after a write.
type Sighting int

const (
	// InReply is WordPress's own account of the write.
	InReply Sighting = iota
	// ReadLater may also show a save that came after the write.
	ReadLater
	// ReadAfterBatch also shows the work of later items of the write's batch.
	ReadAfterBatch
)

// IsShownBy reports whether a snapshot has each of the object's fields that the write sent.
func (s *Snapshots) IsShownBy(after *snapshot.Snapshot) bool {
	for name := range s.Sent {
		if after == nil || s.Before.Has(name) && !after.Has(name) {
			return false
		}
	}
	return after != nil
}

// Attribute notes the object as it was seen after the write, so that only the write's own work counts as changed.
func (s *Snapshots) Attribute(seen *snapshot.Snapshot, how Sighting) {
	if s.Before == nil {
		s.setAfter(seen)
		return
	}
	before, after := s.Before.Clone(), seen.Clone()
	for _, name := range s.Before.Changed(seen) {
		switch own := s.Sent[name] != nil || s.isSideEffect(name, seen); {
		case !own && how == ReadAfterBatch:
			after.Take(before, name)
		case !own:
			before.Take(after, name) // as if it had been saved just before
		case how != InReply && isProse(name) && s.Sent[name].Kind() == '"' && !snapshot.SameWords(s.Sent[name], seen.Fields[name]):
			after.Set(name, s.Sent[name]) // someone else has changed it since the write
		}
	}
	s.Before = before
	s.setAfter(after)
}

// isSideEffect reports whether WordPress may have changed a field by itself, given what the write sent.
func (s *Snapshots) isSideEffect(name string, after *snapshot.Snapshot) bool {
	sent := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return s.Sent[name] != nil })
	}
	isDate := name == "date" || name == "date_gmt"
	switch s.Subject.Kind {
	case ceilingmap.Post, ceilingmap.Media: // wp_insert_post, wp_trash_post
		switch {
		case isDate:
			return sent("date", "date_gmt") || s.Before.Floating && sent("status")
		case name == "status":
			scheduled := s.Before.Text(name) == "future" || after.Text(name) == "future"
			return scheduled && sent("date", "date_gmt")
		case name == "slug":
			// A pending post loses its slug to a user who may not publish.
			return sent("status", "parent") || after.Text("status") == "pending" && after.Text(name) == ""
		case name == "sticky":
			return sent("status") && inTrash(after)
		case name == "password":
			return sent("status") && after.Text("status") == "private"
		}
	case ceilingmap.Comment: // WP_REST_Comments_Controller::prepare_item_for_database
		return s.isClientField(name) || isDate && sent("date", "date_gmt") || strings.HasPrefix(name, "author_") && sent("author")
	}
	return false
}

func isProse(name string) bool {
	return slices.Contains([]string{"title", "content", "excerpt", "caption", "description", "name", "alt_text"}, name)
}

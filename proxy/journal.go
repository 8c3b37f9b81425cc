package proxy

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

const unknownID = "It is not known whether, or under which id, it was created."

// keepBefore is part of step 8: what it takes to put an object back is stored before the write is sent.
func (g *Gateway) keepBefore(ctx context.Context, x *exchange) error {
	if x.door == audit.Operator {
		return nil
	}
	now := time.Now()
	for i, it := range x.items {
		if !it.requirement.Write {
			continue
		}
		w := x.writeOf(it)
		at := now.Add(time.Duration(i) * time.Microsecond) // keeps a batch in its order
		c := &undo.Change{
			ID: undo.NewID(at), Time: at.UTC(), Agent: x.agent.Name, Site: x.agent.Site, User: x.agent.User, RequestID: x.id,
			Method: it.call.Method, Route: it.call.Route, Outcome: audit.Unknown, CannotUndo: w.CannotUndo(),
		}
		s := &undo.Snapshots{Subject: w.Subject, SentAt: c.Time}
		if err := x.snapshotBefore(ctx, it, c, s); err != nil {
			return err
		}
		if s.Before != nil {
			c.Title, c.Link = s.Before.Title, s.Before.Link
		}
		c.Summary, c.Caveat = w.Sentence(s.Before, now), cmp.Or(c.Caveat, w.Caveat(s.Before, now))
		it.change, it.snapshots = c, s
		// This row is what a crash leaves.
		unanswered := *c
		if s.Subject.Creates && c.CannotUndo == "" {
			unanswered.CannotUndo = unknownID
		}
		if err := g.controls.Journal.Put(context.WithoutCancel(ctx), &unanswered, s, x.setup.config.Undo.Keep); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) snapshotBefore(ctx context.Context, it *item, c *undo.Change, s *undo.Snapshots) (err error) {
	if c.CannotUndo != "" {
		s.Before = x.stored[s.Subject.Route] // for its title, where the rules have looked it up
		return nil
	}
	if s.Before, err = x.foundOf(ctx, it); err != nil || s.Subject.Creates {
		return err
	}
	if s.Before == nil {
		c.CannotUndo = "The object could not be read beforehand."
		return nil
	}
	if it.call.Method != http.MethodDelete {
		s.Sent = snapshot.Flatten(it.call.Params)
		return nil
	}
	if s.Sent = snapshot.Flatten(wprest.Params{"status": rawjson.Quote("trash")}); s.Subject.Kind == ceilingmap.Post {
		defer x.waitForSite()()
		c.Caveat, err = s.KeepBelongings(ctx, x.agent.account)
	}
	return err
}

// keepAfter completes an item's change with what the write left behind.
func (g *Gateway) keepAfter(ctx context.Context, x *exchange, it *item, fate fate, seen sightings) error {
	c, s := it.change, it.snapshots
	if fate == notRun {
		return g.state.Store.DeleteChange(ctx, c.ID)
	}
	if fate == ran {
		c.Outcome = audit.Success
	}
	if id := it.createdID(); s.Subject.Creates && fate == ran && id != "" {
		s.Subject.Route += "/" + id
	} else if s.Subject.Creates && c.CannotUndo == "" {
		c.CannotUndo = unknownID
	}
	// A site that gave no answer may still be writing, so what it shows now would prove nothing.
	if c.CannotUndo == "" && it.reply != nil {
		x.noteAfter(ctx, it, fate, seen)
	}
	it.snapshots = nil // a batch's old texts need not wait for its last item
	return g.controls.Journal.Put(ctx, c, s, x.setup.config.Undo.Keep)
}

var trailingID = regexp.MustCompile(`(?:/|%2F)(\d+)$`)

// createdID falls back on the Location header, since _fields may have left the id out.
func (it *item) createdID() string {
	if id := rawjson.Int(rawjson.At(it.raw, "id")); id != 0 {
		return strconv.FormatInt(id, 10)
	}
	if it.reply != nil {
		if match := trailingID.FindStringSubmatch(it.reply.Header.Get("Location")); match != nil {
			return match[1]
		}
	}
	return ""
}

func (x *exchange) noteAfter(ctx context.Context, it *item, fate fate, seen sightings) {
	c, s := it.change, it.snapshots
	if earlier := x.stored[s.Subject.Route]; earlier != nil {
		s.Before = earlier // an earlier item of the batch may have been there
	}
	after, how := x.snapshotAfter(ctx, it, fate, seen)
	if after == nil {
		if s.Subject.Creates {
			c.CannotUndo = "It could not be read afterwards."
		}
		return
	}
	s.Attribute(after, how)
	c.Title, c.Link = after.Title, after.Link
	if s.Before == nil {
		return
	}
	x.stored[s.Subject.Route] = s.After.Abridged(x.sentFields(s.Subject.Route, x.itemsAfter(it))...)
	if len(s.Before.Changed(s.After)) == 0 {
		c.CannotUndo = "It changed no field that the gateway can see."
	}
}

func (x *exchange) itemsAfter(it *item) []*item { return x.items[slices.Index(x.items, it)+1:] }

// snapshotAfter reads the write's own reply where that shows all that was sent, and otherwise asks.
func (x *exchange) snapshotAfter(ctx context.Context, it *item, fate fate, seen sightings) (*snapshot.Snapshot, undo.Sighting) {
	s := it.snapshots
	content := rawjson.At(it.raw, "content")
	if fate == ran && !it.call.Params.Has("_fields") && !strings.HasSuffix(it.call.Route, "/autosaves") && (content == nil || rawjson.At(content, "raw") != nil) {
		if after := s.Subject.Read(it.raw, time.Now()); s.IsShownBy(after) {
			return after, undo.InReply
		}
	}
	after := seen.of(ctx, x, s.Subject)
	if slices.ContainsFunc(x.itemsAfter(it), func(later *item) bool { return x.changes(later, s.Subject.Route) }) {
		return after, undo.ReadAfterBatch
	}
	return after, undo.ReadLater
}

// sightings holds the objects that have been read since the site answered, by route. One read serves every item of a batch.
type sightings map[string]*snapshot.Snapshot

// of returns nil for an object that cannot be read.
func (seen sightings) of(ctx context.Context, x *exchange, object snapshot.Subject) *snapshot.Snapshot {
	if _, ok := seen[object.Route]; !ok {
		now, _ := x.readAgain(ctx, object)
		seen[object.Route] = now.Abridged(x.sentFields(object.Route, x.items)...)
	}
	return seen[object.Route]
}

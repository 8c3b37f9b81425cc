package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

const unknownID = "It is not known whether, or under which id, it was created."

// change is a write's entry in the undo journal.
type change struct {
	*undo.Change
	snapshots *undo.Snapshots
}

// changesOf gathers what it takes to put each write's object back, and returns the entries by item.
func changesOf(ctx context.Context, j *cleared) ([]*change, error) {
	if j.isUndo() || !j.writes() {
		return nil, nil
	}
	changes, now := make([]*change, len(j.items)), time.Now()
	for i, it := range j.items {
		if !it.requirement.Write {
			continue
		}
		w := it.write()
		at := now.Add(time.Duration(i) * time.Microsecond) // This keeps a batch in its order.
		c := &change{&undo.Change{
			ID: undo.NewID(at), Time: at.UTC(), Agent: j.agent.Name, Site: j.agent.Site, User: j.agent.User, RequestID: j.ID,
			Method: it.call.Method, Route: it.call.Route, Outcome: audit.Unknown, CannotUndo: w.CannotUndo(), ApprovedBy: j.person,
		}, &undo.Snapshots{Subject: w.Subject, SentAt: at.UTC()}}
		if err := c.noteBefore(ctx, j.view, it); err != nil {
			return nil, err
		}
		before := c.snapshots.Before
		if before != nil {
			c.Title, c.Link = before.Title, before.Link
		}
		c.Summary, c.Caveat = w.Sentence(before, now), cmp.Or(c.Caveat, w.Caveat(before, now))
		changes[i] = c

	}
	return changes, nil
}

// journal stores the entries as a crash is to leave them. If it fails, it drops from changes those that it never tried to store.
func (p *Pipeline) journal(ctx context.Context, changes []*change, keep time.Duration) error {
	for i, c := range changes {
		if c == nil {
			continue
		}
		unanswered := *c.Change
		if c.snapshots.Subject.Creates && c.CannotUndo == "" {
			unanswered.CannotUndo = unknownID
		}
		if err := p.Controls.Journal.Put(context.WithoutCancel(ctx), &unanswered, c.snapshots, keep); err != nil {
			clear(changes[i+1:])
			return err
		}
	}
	return nil
}

func (c *change) noteBefore(ctx context.Context, v *view, it item) (err error) {
	s, o := c.snapshots, v.objects
	if c.CannotUndo != "" {
		s.Before = o.found[s.Subject.Route] // It gives the title, where the rules have looked it up.
		return nil
	}
	if s.Before, err = o.before(ctx, it); err != nil || s.Subject.Creates {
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
	s.Sent = snapshot.Flatten(wprest.Params{"status": rawjson.Quote("trash")})
	if s.Subject.Kind != ceilingmap.Post {
		return nil
	}
	return c.noteBelongings(ctx, v)
}

// noteBelongings keeps what the trash takes from a post.
func (c *change) noteBelongings(ctx context.Context, v *view) (err error) {
	defer waitForSite(ctx).end()
	s, client, userHas := c.snapshots, v.objects.account.Client, v.subject.UserCapabilities
	// The front page and the posts page take manage_options to trash. The ceiling counts too, since the user may just have gained it.
	mayHavePlace := userHas["manage_options"] || v.subject.Principal.Ceiling.Allows("manage_options") || v.subject.Observe
	if s.Subject.Noun == "page" && mayHavePlace {
		if err := s.KeepPlaces(ctx, client); err != nil {
			return err
		}
	}
	c.Caveat, err = s.KeepComments(ctx, client, userHas["moderate_comments"])
	return err
}

// completeChange adds to an item's entry what the write left behind, or deletes the entry of one that did not run.
func (p *Pipeline) completeChange(ctx context.Context, after *aftermath, i int, c *change, o outcome) error {
	if o.effect < site.Ran {
		return p.Controls.State.Store.DeleteChange(ctx, c.ID)
	}
	s := c.snapshots
	if o.effect == site.Ran {
		c.Outcome = audit.Success
	}
	if id := o.createdID(); s.Subject.Creates && o.effect == site.Ran && id != "" {
		s.Subject.Route += "/" + id
	} else if s.Subject.Creates && c.CannotUndo == "" {
		c.CannotUndo = unknownID
	}
	// A site that gave no answer may still be writing, so what it shows now would prove nothing.
	if c.CannotUndo != "" || o.reply == nil || !c.noteAfter(ctx, after, i, o) {
		c.nameFrom(o)
	}
	c.snapshots = nil // A batch's old texts need not wait for its last item.
	return p.Controls.Journal.Complete(ctx, c.Change, s, after.Config().Undo.Keep)
}

// nameFrom takes the title and the link from the write's reply, since what cannot be undone is not read again.
func (c *change) nameFrom(o outcome) {
	shown := wprest.ParamsOf(o.raw)
	if link := cmp.Or(rawjson.String(shown["link"]), rawjson.String(shown["permalink"])); link != "" && o.effect == site.Ran {
		c.Title, c.Link = cmp.Or(snapshot.Title(snapshot.Flatten(shown)), c.Title), link
	}
}

var trailingID = regexp.MustCompile(`(?:/|%2F)(\d+)$`)

// createdID falls back on the Location header, since _fields may have left the id out.
func (o outcome) createdID() string {
	if id := rawjson.Int(rawjson.At(o.raw, "id")); id != 0 {
		return strconv.FormatInt(id, 10)
	}
	if o.reply != nil {
		if match := trailingID.FindStringSubmatch(o.reply.Header.Get("Location")); match != nil {
			return match[1]
		}
	}
	return ""
}

// noteAfter keeps the object as the write has left it, and reports whether it could be read.
func (c *change) noteAfter(ctx context.Context, after *aftermath, i int, o outcome) bool {
	s, found := c.snapshots, after.objects.found
	if earlier := found[s.Subject.Route]; earlier != nil {
		s.Before = earlier // An earlier item of the batch may have changed it.
	}
	left, how := c.snapshotAfter(ctx, after, i, o)
	if left == nil {
		if s.Subject.Creates {
			c.CannotUndo = "It could not be read afterwards."
		}
		return false
	}
	s.Attribute(left, how)
	c.Title, c.Link = left.Title, left.Link
	if s.Before == nil {
		return true
	}
	found[s.Subject.Route] = s.After.Abridged(after.objects.sentFields(s.Subject.Route, i+1)...)
	if len(s.Before.Changed(s.After)) == 0 {
		c.CannotUndo = "It changed no field that the gateway can see."
	}
	return true
}

// snapshotAfter reads the write's own reply where that shows all that was sent, and otherwise asks.
func (c *change) snapshotAfter(ctx context.Context, after *aftermath, i int, o outcome) (*snapshot.Snapshot, undo.Sighting) {
	s, call := c.snapshots, after.items[i].call
	content := rawjson.At(o.raw, "content")
	if o.effect == site.Ran && !call.Params.Has("_fields") && !strings.HasSuffix(call.Route, "/autosaves") && (content == nil || rawjson.At(content, "raw") != nil) {
		if shown := s.Subject.Read(o.raw, time.Now()); s.IsShownBy(shown) {
			return shown, undo.InReply
		}
	}
	if after.objects.writesTo(s.Subject.Route, i+1) != nil {
		return after.object(ctx, s.Subject), undo.ReadAfterBatch
	}
	return after.object(ctx, s.Subject), undo.ReadLater
}

// Package undo keeps what agents changed, and takes it back.
//
// A change is stored, encrypted, with the old values of what it changed and a digest of the rest.
// Undoing never overwrites what someone else has changed since: the object is
// compared, under its lock, with what the agent left. An undo that is
// interrupted can be run again.
package undo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// ErrNotFound means that no change has the id, or that it is no longer kept.
var ErrNotFound = errors.New("no change has that id")

// Change is one write that an agent made. Summary and Title hold an agent's text.
type Change struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Agent string    `json:"agent"`
	Site  string    `json:"site"`
	// User is the WordPress login that the agent acted as.
	User      string `json:"user"`
	RequestID string `json:"request_id"`
	Method    string `json:"method"`
	Route     string `json:"route"`
	Summary   string `json:"summary"`
	Title     string `json:"title,omitzero"`
	Link      string `json:"link,omitzero"`
	// ApprovedBy is the person who accepted the write, if it was held.
	ApprovedBy string `json:"approved_by,omitzero"`
	// Outcome is success, or unknown until the site has answered and if it never did.
	Outcome audit.Phase `json:"outcome"`
	// CannotUndo says why the change cannot be taken back, and Caveat what stays if it is.
	CannotUndo string    `json:"cannot_undo,omitzero"`
	Caveat     string    `json:"caveat,omitzero"`
	UndoneAt   time.Time `json:"undone_at,omitzero"`
	UndoneBy   string    `json:"undone_by,omitzero"`
}

// Undoable reports whether an undo has anything to try.
func (c *Change) Undoable() bool { return c.CannotUndo == "" && c.UndoneAt.IsZero() }

// Snapshots is what undoing a change needs.
type Snapshots struct {
	// Subject's route is the object's own, also for one that the change created.
	Subject snapshot.Subject   `json:"subject"`
	Before  *snapshot.Snapshot `json:"before"`
	After   *snapshot.Snapshot `json:"after"`
	// Comments is the reply to statusesOf, from before a post was trashed.
	Comments jsontext.Value `json:"comments,omitzero"`
	// Places holds the settings that made a trashed page the front or the posts page.
	Places wprest.Params `json:"places,omitzero"`
	// Sent holds the write's fields for as long as After is not known.
	Sent        map[string]jsontext.Value `json:"sent,omitzero"`
	SentDigests map[string]string         `json:"sent_digests,omitzero"`
	SentAt      time.Time                 `json:"sent_at"`
	// Patches stands in for the long fields of Before that the write changed: see compact.go.
	Patches map[string]patch `json:"patches,omitempty"`
	// Begun tells an undo's own work from that of someone who put the object back by hand.
	Begun bool `json:"begun,omitzero"`

	// lost, damage and place are found anew for each undo: see obstacles.go.
	lost   []string
	damage string
	place  string
}

// Journal is the changes of an installation.
type Journal struct {
	State *state.State
	Now   func() time.Time
}

const (
	idPrefix = "chg_"
	pageSize = 500
)

func idAt(t time.Time) string { return fmt.Sprintf("%s%013x", idPrefix, max(t.UnixMicro(), 0)) }

// NewID returns an id that sorts by time.
func NewID(t time.Time) string { return idAt(t) + strings.ToLower(rand.Text()[:4]) }

// Put stores a change that is about to be sent. It waits for the disk unless
// the change creates its object, and so has no old values that could be lost.
func (j *Journal) Put(ctx context.Context, c *Change, snapshots *Snapshots, keep time.Duration) error {
	if snapshots.Subject.Creates {
		return j.put(ctx, c, snapshots, keep, store.SoonOnDisk)
	}
	return j.put(ctx, c, snapshots, keep, store.OnDisk)
}

// Complete stores what has been learned of a change since it was sent. It does not wait
// for the disk, since a power failure then leaves no less than a crash during the write does.
func (j *Journal) Complete(ctx context.Context, c *Change, snapshots *Snapshots, keep time.Duration) error {
	return j.put(ctx, c, snapshots, keep, store.SoonOnDisk)
}

func (j *Journal) put(ctx context.Context, c *Change, snapshots *Snapshots, keep time.Duration, d store.Durability) error {
	heading, err := j.State.SealJSON("change "+c.ID, c)
	if err != nil {
		return err
	}
	if c.CannotUndo != "" {
		snapshots = new(Snapshots)
	}
	sealed, err := j.State.SealJSON("snapshots "+c.ID, snapshots.compacted())
	if err != nil {
		return err
	}
	return j.State.Store.PutChange(ctx, store.Change{ID: c.ID, Agent: c.Agent, ExpiresAt: c.Time.Add(keep), Heading: heading}, sealed, d)
}

// begin notes that an undo is about to write. A trashed creation needs no such note.
func (j *Journal) begin(ctx context.Context, id string, s *Snapshots) error {
	if s.Begun || s.Subject.Creates {
		return nil
	}
	s.Begun = true
	sealed, err := j.State.SealJSON("snapshots "+id, s.compacted())
	if err != nil {
		return err
	}
	return j.State.Store.ReplaceChangeSnapshots(ctx, id, sealed)
}

// Filter selects changes. A zero field selects all.
type Filter struct {
	Agent, Site string
	// Since is the first moment, and Until the first one that is too late.
	Since, Until time.Time
	// Before is the id of the change to go on after.
	Before string
	// NotUndone leaves out the changes that have been undone.
	NotUndone bool
}

// List yields changes newest first, in constant memory.
func (j *Journal) List(ctx context.Context, f Filter) iter.Seq2[*Change, error] {
	return func(yield func(*Change, error) bool) {
		before := cmp.Or(f.Before, idPrefix+"g")
		if !f.Until.IsZero() {
			before = min(before, idAt(f.Until))
		}
		for {
			page, err := j.page(ctx, f.Agent, idAt(f.Since), before, pageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, c := range page {
				before = c.ID
				if (f.Site == "" || c.Site == f.Site) && (!f.NotUndone || c.UndoneAt.IsZero()) && !yield(c, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// Get returns one change, or ErrNotFound.
func (j *Journal) Get(ctx context.Context, id string) (*Change, error) {
	page, err := j.page(ctx, "", id, id+"0", 1)
	if err != nil {
		return nil, err
	} else if len(page) == 0 || page[0].ID != id {
		return nil, ErrNotFound
	}
	return page[0], nil
}

func (j *Journal) page(ctx context.Context, agent, from, before string, limit int) ([]*Change, error) {
	rows, err := j.State.Store.Changes(ctx, agent, from, before, j.Now(), limit)
	page := make([]*Change, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		page[i] = new(Change)
		err = j.State.UnsealJSON("change "+rows[i].ID, rows[i].Heading, page[i])
		page[i].UndoneAt, page[i].UndoneBy = rows[i].UndoneAt, rows[i].UndoneBy
	}
	return page, err
}

// Object returns the route of a change's object, also of one that it created. It is "" for a change that cannot be undone.
func (j *Journal) Object(ctx context.Context, id string) (string, error) {
	s, err := j.snapshots(ctx, id)
	if err != nil {
		return "", err
	}
	return s.Subject.Route, nil
}

func (j *Journal) snapshots(ctx context.Context, id string) (*Snapshots, error) {
	sealed, err := j.State.Store.ChangeSnapshots(ctx, id)
	if err != nil {
		return nil, err
	}
	snapshots := new(Snapshots)
	return snapshots, j.State.UnsealJSON("snapshots "+id, sealed, snapshots)
}

package ceilingmap

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// Lookup asks the site something as the acting user. The body is valid JSON.
// An error means that the site gave no answer to rely on.
type Lookup interface {
	Look(ctx context.Context, call *wprest.Call) (status int, body jsontext.Value, err error)
}

// Session resolves the calls of one request, and remembers the facts that it
// learns on the way. It is not safe for concurrent use.
//
// Rules never wait for the site. A rule that lacks a fact notes that it wants it, and
// assumes the worst; [Session.WithFacts] then fetches all that was wanted, in as
// few calls as it can, and runs the rules again.
type Session struct {
	*Map
	// Surplus is nil for a principal that sees all that its user does. OwnUser is nil for one that has surplus, or no user.
	Surplus *Surplus
	OwnUser *OwnUser
	// Guest is nil unless the principal is the assistant of a person who is not its user. It tells which capabilities that person is known to hold.
	Guest func(capability string) bool
	// Adjusts tells whether a call will be sent with [Resolved.Set]. It is nil unless policies will ask for [Requirement.Changes].
	Adjusts func(*Requirement) bool
	// PolicesOnlyWrites is set if no policy will ask for the changes of a read.
	PolicesOnlyWrites bool
	// StandIns are the ids of terms that are yet to be created. Set them only to judge a call that will not be sent.
	StandIns []int64

	lookup Lookup
	holds  func(capability string) bool
	now    time.Time

	answers   map[string]*answer
	questions map[string]*wprest.Call
	posts     facts[post]
	comments  facts[comment]
	authors   facts[struct{}] // users who have published
	rowSets   map[string]*rowSet
	// rendered holds the stored texts that HTML has been made from, and renderedBytes their size.
	rendered      map[renderedText]bool
	renderedBytes int
	// foreseen holds the other states that earlier items of a batch may leave a post in.
	foreseen map[int64][]post
	// earlierWrites are the items of a batch before the one being resolved that write to its object.
	earlierWrites []*wprest.Call
	// shown holds the replies in the edit context, by route. sequence and lastChanges carry earlier items' changes to later ones.
	shown       map[string][]jsontext.Value
	sequence    *change.Sequence
	lastChanges func() []change.Change
	// lastFound is the index's entry for lastRoute.
	lastRoute string
	lastFound *routing.Route
}

// answer is the site's reply to one look-up.
type answer struct {
	status int
	body   jsontext.Value
}

// facts holds what is known of one kind of object. A nil entry is an object
// that the site would not show.
type facts[T any] struct {
	known  map[int64]*T
	wanted map[int64]string // the object's subtype, where that is known
}

func (f *facts[T]) get(id int64, subtype string) *T {
	fact, ok := f.known[id]
	if !ok && id > 0 {
		f.want(id, subtype)
	}
	return fact
}

func (f *facts[T]) want(id int64, subtype string) {
	if f.wanted == nil {
		f.wanted = map[int64]string{}
	}
	if f.wanted[id] == "" {
		f.wanted[id] = subtype
	}
}

func (f *facts[T]) put(id int64, fact *T) {
	if f.known == nil {
		f.known = map[int64]*T{}
	}
	f.known[id] = fact
}

// Begin starts a session. holds tells which capabilities the principal can use
// without approval. It spares look-ups and chooses [Resolved.Set]; the
// decision itself is not made here.
func (m *Map) Begin(lookup Lookup, holds func(capability string) bool, now time.Time) *Session {
	return &Session{Map: m, lookup: lookup, holds: m.holdsOnNetwork(holds), now: now}
}

// maxRounds bounds a chain of facts, such as comment, attachment, parent, or a page's ancestors before and after a move.
const maxRounds = 48

// WithFacts runs judge until it wants no fact that the session lacks.
// Only the results of its last run count.
func (s *Session) WithFacts(ctx context.Context, judge func()) error {
	judge()
	for round := 1; s.LacksFacts(); round++ {
		if err := s.LookUp(ctx, round); err != nil {
			return err
		}
		judge()
	}
	return nil
}

// WithKnownFacts runs judge once, and has nothing looked up for it. It reports whether judge had all the facts that it wanted.
func (s *Session) WithKnownFacts(judge func()) (enough bool) {
	questions, posts, comments, authors := s.questions, s.posts.wanted, s.comments.wanted, s.authors.wanted
	s.questions, s.posts.wanted, s.comments.wanted, s.authors.wanted = nil, nil, nil, nil
	judge()
	enough = !s.LacksFacts()
	s.questions, s.posts.wanted, s.comments.wanted, s.authors.wanted = questions, posts, comments, authors
	return enough
}

// LacksFacts reports whether the rules have asked for a fact that has not been looked up.
func (s *Session) LacksFacts() bool {
	return len(s.questions)+len(s.posts.wanted)+len(s.comments.wanted)+len(s.authors.wanted) > 0 || s.wantsRows()
}

// LookUp fetches the facts that the session lacks. round counts the look-ups of one judgement, from 1.
func (s *Session) LookUp(ctx context.Context, round int) error {
	if round >= maxRounds {
		return errors.New("the site's objects refer to each other without end")
	}
	for _, fetch := range []func(context.Context) error{s.fetchAnswers, s.fetchComments, s.fetchPosts, s.fetchAuthors, s.fetchRowSets} {
		if err := fetch(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ask returns the site's answer to a GET, or nil until it has been fetched.
func (s *Session) ask(route string, params ...string) *answer {
	return s.answerTo(wprest.Get(route, params...))
}

func keyOf(call *wprest.Call) string {
	return call.Method + " " + call.Route + "?" + call.Params.Query()
}

func (s *Session) answerTo(call *wprest.Call) *answer {
	key := keyOf(call)
	found := s.answers[key]
	if found == nil {
		if s.questions == nil {
			s.questions = map[string]*wprest.Call{}
		}
		s.questions[key] = call
	}
	return found
}

func (a *answer) ok() bool { return a != nil && a.status == http.StatusOK }

// field returns part of a successful answer, or nil.
func (a *answer) field(names ...string) jsontext.Value {
	if !a.ok() {
		return nil
	}
	return rawjson.At(a.body, names...)
}

func (s *Session) fetchAnswers(ctx context.Context) error {
	for key, call := range s.questions {
		status, body, err := s.lookup.Look(ctx, call)
		if err != nil {
			return err
		}
		if s.answers == nil {
			s.answers, s.shown = map[string]*answer{}, map[string][]jsontext.Value{}
		}
		s.answers[key] = &answer{status, body}
		if view, _ := call.Params.Text("context"); view == "edit" && status == http.StatusOK {
			s.shown[call.Route] = append(s.shown[call.Route], body)
		}
	}
	s.questions = nil
	return nil
}

// either returns first or second, and spares second's look-ups when first is enough.
func (s *Session) either(first caps, second func() caps) caps {
	if first.metBy(s.holds) {
		return first
	}
	return first.or(second())
}

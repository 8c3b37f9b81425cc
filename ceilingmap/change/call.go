package change

import (
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/wprest"
)

// Site is what is known of a site and of the acting user.
type Site struct {
	UserID int64
	Now    time.Time
	// Zone is nil if the site does not say.
	Zone *time.Location
	// Answer returns the site's reply to a read. Until that has been fetched, it returns only lookUp.
	Answer func(call *wprest.Call) (status int, body jsontext.Value, lookUp func())
	// Shown returns the replies in the edit context that a route has given so far.
	Shown func(route string) []jsontext.Value
	// StandIns are ids that count as those of terms, although no term has them.
	StandIns []int64
}

// Kind names the controller that serves an object.
type Kind int

// Other is any other of core's, and Plugin that of a route with a rule.
const (
	Other Kind = iota
	Post
	Media
	Comment
	Term
	User
	Settings
	Plugin
)

// Action is what a call does to its object.
type Action int

// List reads any number of objects. Copy creates one from another, Process makes a file's sizes,
// Batch is a plugin's call with lists of objects to create, update and delete, and Unseen is any other write.
const (
	List Action = iota
	Read
	ReadHistory
	Create
	Copy
	Update
	Autosave
	Process
	Trash
	Delete
	DeleteRevision
	Batch
	Unseen
)

// Call is a call, with what the rules know of its route.
type Call struct {
	Kind   Kind
	Action Action
	// Type is "" for a plugin's object whose pack does not name it.
	Type string
	// Route is the object's own, and Collection that of its list. ID is 0 unless the route has a number.
	Route, Collection string
	ID                int64
	// Params are those that the site will be sent.
	Params wprest.Params
	// Declared are the parameters that the route takes. IsOwn tells them and its fields from those of plugins.
	Declared []string
	IsOwn    func(name string) bool
	// IsIgnored is true for a parameter that writes no field.
	IsIgnored func(name string) bool
	// Lacks are fields that only other types have.
	Lacks        []string
	Hierarchical bool
	Post         PostType
	// Approved is set if WordPress approves at once a new comment that has no status.
	Approved bool
	Plugin   PluginObject
	// Dependents are set for a deletion for good.
	Dependents []Dependents
}

// PostType is what the rules know of a post's type.
type PostType struct {
	// Taxonomies holds the route of each, by its field.
	Taxonomies map[string]string
	// MayPublish is about the acting user.
	MayPublish bool
	// EveryStatus is the filter that lists all of the type's posts, or "" if the user cannot see them all.
	EveryStatus string
}

// Sequence describes the calls of one request, in their order.
type Sequence struct {
	site  Site
	calls int
	// states holds, by route, each state that an object may be in by now. The first is the stored one.
	states map[string][]*Object
	// moved holds the routes of objects that may have another parent by now.
	moved map[string]bool
	// mayShareSlug is set once a post may have been created with another's slug.
	mayShareSlug bool
}

// NewSequence starts with the site as it is.
func NewSequence(site Site) *Sequence {
	return &Sequence{site: site, states: map[string][]*Object{}, moved: map[string]bool{}}
}

// maxStates lets a batch write to one object five times. Each write may fail, which doubles the states.
const maxStates = 16

// Add returns each change that the call may make, whether or not the earlier calls succeed.
func (s *Sequence) Add(c Call) (changes []Change) {
	s.calls++
	switch c.Action {
	case Unseen:
		object := s.partly(c, "the gateway does not follow what this route does")
		return []Change{{Before: object, After: object, Touched: slices.Sorted(maps.Keys(c.Params)), Sent: c.Params}}
	case Batch:
		return s.addBatch(c)
	case Create, Copy:
		s.mayShareSlug = s.mayShareSlug || c.Kind == Post && c.Params.Has("slug")
		return []Change{s.write(c, nil).change()}
	case List:
		rows := s.partly(c, "the call reads many objects, so read one at a time, by its id")
		return []Change{{Before: rows, After: rows}}
	}
	states := s.states[c.Route]
	if states == nil {
		states = []*Object{s.stored(c)}
	} else if len(states) > maxStates {
		states = []*Object{s.partly(c, "too many earlier items of the batch write to this object, so send this one alone")}
	}
	for _, before := range states {
		changes = append(changes, s.write(c, before).changes()...)
	}
	if c.Action != Read && c.Action != ReadHistory && len(s.states[c.Route]) <= maxStates {
		s.states[c.Route] = slices.Clone(states)
		for _, change := range changes {
			s.states[c.Route] = append(s.states[c.Route], change.After)
		}
		s.moved[c.Route] = s.moved[c.Route] || c.Params.Has("parent") || c.Action == Delete
	}
	for _, dependents := range c.Dependents {
		changes = append(changes, s.changeOf(dependents))
	}
	return changes
}

// partly is an object of which only the type is known.
func (s *Sequence) partly(c Call, why string) *Object {
	return NewObject(func(name string) Value {
		switch {
		case name == "type" && c.Type != "":
			return known(c.Type)
		case slices.Contains(c.Lacks, name):
			return Value{}
		}
		return unknown("%s", why)
	})
}

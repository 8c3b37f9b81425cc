package ceilingmap

import (
	"wp-agent-gateway/internal/rawjson"
)

// Rows judges the objects in a reply. Call Learn first, and the rest within [Session.WithFacts].
type Rows struct {
	// Fields must be in each row, whatever _fields asks for.
	Fields []string
	// Keyed marks a reply that is an object of rows, not an array.
	Keyed bool

	one     int64 // the object that the call reads, or 0 for a list
	learn   func(row rawjson.Object)
	need    func(id int64, key string) Need
	trim    func(row rawjson.Object, offered func(string) bool)
	conceal func(row rawjson.Object) rawjson.Object
}

// ofWrite is for the reply to a write, which WordPress shows to whoever made it.
func (r *Rows) ofWrite() *Rows {
	r.need = nil
	return r
}

// Learn takes the facts of a row. Give it every row of a reply, so that none needs a look-up.
func (r *Rows) Learn(row rawjson.Object) {
	if r.learn != nil {
		r.learn(row)
	}
}

// Need returns what seeing a row needs. id is its "id", and key its key in a keyed reply.
func (r *Rows) Need(id int64, key string) Need {
	if r.need == nil {
		return Need{AnyOf: anyone}
	}
	return r.need(id, key)
}

// Trim rewrites the members of a row that depend on what the site's user may do.
func (r *Rows) Trim(row rawjson.Object, offered func(capability string) bool) {
	if r.trim != nil {
		r.trim(row, offered)
	}
}

// Conceal returns a row without what a guest may not see. Unlike Trim, it is also for a principal that has no surplus. r may be nil.
func (r *Rows) Conceal(row rawjson.Object) rawjson.Object {
	if r == nil || r.conceal == nil {
		return row
	}
	return r.conceal(row)
}

// PassWhole reports whether the reply is a row or a list of rows, from which Conceal takes nothing. r may be nil.
func (r *Rows) PassWhole() bool { return r == nil || !r.Keyed && r.conceal == nil }

func (r *resolution) rowNeed(action string, c caps) Need {
	need := Need{Action: action, AnyOf: c, Rule: r.Rules[0]}
	if r.ListsPosts() {
		return need // A list leaves a row out without a word.
	}
	return r.concealed(need)
}

package change

import (
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Dependents are the objects of one type that WordPress changes when it deletes a call's object for good, such as a term's posts.
type Dependents struct {
	Type string
	// Field is the one that changes.
	Field string
	// List reads the objects. It is nil if the user cannot see them all.
	List *wprest.Call
}

// changeOf stands for all of the dependents, so only their type and the name of the changed field are known.
func (s *Sequence) changeOf(d Dependents) Change {
	object := s.partly(Call{Type: d.Type}, "the deletion also changes each "+d.Type+" that belongs to its object, so move those first")
	change := Change{Before: object, After: object, Touched: []string{d.Field}}
	// An earlier item of the batch may have added one.
	if d.List != nil && s.calls == 1 {
		change.IsVoid = func() Value {
			found := s.ask(d.List, "the list")
			if found.Unknown != "" {
				return found
			}
			return known(len(rawjson.Rows(found.JSON)) == 0)
		}
	}
	return change
}

package operator

import (
	"context"
	"errors"

	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator/signin"
)

// ErrNotAllowed means that a person lacks the right to an action.
var ErrNotAllowed = errors.New("your WordPress account may not do that")

// Actor is who takes an action.
type Actor struct {
	// Name is what the audit log calls the actor.
	Name string
	// Person is nil for an operator of all sites: whoever can run commands on the gateway's machine.
	Person *signin.Person
}

// Named returns an operator of all sites.
func Named(name string) Actor { return Actor{Name: name} }

// AsPerson returns an actor who has only the rights that the person has in WordPress.
func AsPerson(person signin.Person) Actor { return Actor{Name: person.Login, Person: &person} }

// in returns a context under which the records that others write for the actor name a verified person as one.
func (a Actor) in(ctx context.Context) context.Context {
	if a.Person == nil {
		return ctx
	}
	return control.ForUser(ctx, a.Person.UserID)
}

// admit refuses a person every action that has not been opened to people.
func (a action) admit(by Actor) error {
	if by.Person != nil && !a.forPeople {
		return ErrNotAllowed
	}
	return nil
}

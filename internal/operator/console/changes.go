package console

import (
	"net/http"
	"slices"

	"wp-agent-gateway/internal/control/undo"
)

// maxUndo bounds a plan, which is one page and one row of the store.
const maxUndo = 1000

type changesPage struct {
	filter
	Changes []*undo.Change
	// Older is the place of the next page, if there is one.
	Older string
}

func (c *console) showChanges(r *request) error {
	f, err := c.filterOf(r, r.Form, "")
	if err != nil {
		return err
	}
	changes, more, err := c.Operator.ListChanges(r.Context(), r.actor, undo.Filter{Agent: f.Agent, Since: f.Since, Until: f.Until, Before: r.Form.Get("before")}, pageSize)
	if err != nil {
		return err
	}
	p := changesPage{filter: f, Changes: changes}
	if more {
		p.Older = changes[pageSize-1].ID
	}
	return c.render(r, http.StatusOK, "changes", "Changes", p)
}

// chosenChanges returns the change that the form names, or those that are not undone: of its agent and span, or of an agent from a first one on.
func (c *console) chosenChanges(r *request) ([]*undo.Change, error) {
	if id := r.PostForm.Get("change"); id != "" {
		change, err := c.Operator.ShowChange(r.Context(), r.actor, id)
		return []*undo.Change{change}, err
	}
	if id := r.PostForm.Get("first"); id != "" {
		first, err := c.Operator.ShowChange(r.Context(), r.actor, id)
		if err != nil {
			return nil, err
		}
		changes, err := c.notUndone(r, undo.Filter{Agent: first.Agent, Since: first.Time})
		return slices.DeleteFunc(changes, func(change *undo.Change) bool { return change.ID < first.ID }), err
	}
	f, err := c.filterOf(r, r.PostForm, "")
	if err != nil {
		return nil, err
	} else if f.Agent == "" {
		return nil, badInput("Choose a change, or an agent whose changes to undo.")
	}
	return c.notUndone(r, undo.Filter{Agent: f.Agent, Since: f.Since, Until: f.Until})
}

func (c *console) notUndone(r *request, f undo.Filter) ([]*undo.Change, error) {
	f.NotUndone = true
	changes, more, err := c.Operator.ListChanges(r.Context(), r.actor, f, maxUndo)
	if more {
		return nil, badInput(`The console undoes up to %d changes at a time, and %s made more. Choose a shorter span, or run "gateway undo".`, maxUndo, f.Agent)
	}
	return changes, err
}

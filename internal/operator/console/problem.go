package console

import (
	"errors"
	"fmt"
	"net/http"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
)

// problem is an error that the person can mend.
type problem struct {
	status       int
	Title, Cause string
}

func (p *problem) Error() string { return p.Cause }

var (
	errNoPage = &problem{http.StatusNotFound, "Not found", "There is nothing at this address, or it is no longer kept."}
	errForged = &problem{http.StatusForbidden, "Nothing was done", "The form did not come from this session's own pages. Open the page again, and repeat the action there."}
)

func badInput(format string, args ...any) error {
	return &problem{http.StatusBadRequest, "Nothing was done", fmt.Sprintf(format, args...)}
}

func (c *console) fail(r *request, err error) {
	p, expected := errors.AsType[*problem](err)
	switch {
	case expected:
	case errors.Is(err, approval.ErrNotFound), errors.Is(err, undo.ErrNotFound):
		p = errNoPage
	case r.Context().Err() != nil:
		return
	default:
		c.Log.Error("the console failed", "route", r.Pattern, "cause", err)
		p = &problem{http.StatusServiceUnavailable, "The gateway failed", "Its log has the cause."}
		if r.person != "" {
			p.Cause = err.Error()
		}
	}
	if err := c.render(r, p.status, "problem", p.Title, p); err != nil {
		http.Error(r.w, p.Title, p.status)
	}
}

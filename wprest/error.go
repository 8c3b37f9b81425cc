package wprest

import (
	"errors"
	"fmt"
)

// The kinds of request that are refused, for use with errors.Is. The text of an
// error of one of these kinds names the cause, and may be shown to the agent.
var (
	// ErrAmbiguous is a request that can be read in more than one way.
	ErrAmbiguous = errors.New("the request can be read in more than one way")
	// ErrInvalid is a malformed request.
	ErrInvalid = errors.New("the request is malformed")
	// ErrTooLarge is a request past one of its [Limits], or past one of PHP's.
	ErrTooLarge = errors.New("the request is past a limit")
	// ErrTooSlow is a request whose body did not arrive in time.
	ErrTooSlow = errors.New("the request did not arrive in time")
	// ErrNotREST is a request that is no call to the REST API.
	ErrNotREST = errors.New("the request is not a call to the REST API")
)

// requestError is one of the kinds above, with a cause that the caller may read.
type requestError struct {
	kind  error
	cause string
}

func (e *requestError) Error() string { return e.cause }
func (e *requestError) Unwrap() error { return e.kind }

// Refuse returns an error of one of those kinds, whose text is a sentence for the agent.
func Refuse(kind error, format string, args ...any) error {
	return &requestError{kind, fmt.Sprintf(format, args...)}
}

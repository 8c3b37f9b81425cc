package wire

import (
	"errors"
	"fmt"
)

// The kinds of request that are refused. Package wprest exports them.
var (
	ErrAmbiguous = errors.New("the request can be read in more than one way")
	ErrInvalid   = errors.New("the request is malformed")
	ErrTooLarge  = errors.New("the request is past a limit")
	ErrTooSlow   = errors.New("the request did not arrive in time")
	ErrNotREST   = errors.New("the request is not a call to the REST API")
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

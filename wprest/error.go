package wprest

import "wp-agent-gateway/internal/wire"

// The kinds of request that are refused, for use with errors.Is. The text of an
// error of one of these kinds names the cause, and may be shown to the agent.
var (
	// ErrAmbiguous is a request that can be read in more than one way.
	ErrAmbiguous = wire.ErrAmbiguous
	// ErrInvalid is a malformed request.
	ErrInvalid = wire.ErrInvalid
	// ErrTooLarge is a request past one of its [Limits], or past one of PHP's.
	ErrTooLarge = wire.ErrTooLarge
	// ErrTooSlow is a request whose body did not arrive in time.
	ErrTooSlow = wire.ErrTooSlow
	// ErrNotREST is a request that is no call to the REST API.
	ErrNotREST = wire.ErrNotREST
)

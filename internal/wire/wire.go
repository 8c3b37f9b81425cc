// Package wire reads and writes what a request is made of: a route, PHP's
// name=value pairs, and JSON. Package wprest builds calls from these.
//
// Whatever PHP or a web server would rewrite, cut short or read in another way is
// refused, and the work is bounded by [Limits]. It holds no policy.
package wire

// Limits are those of wprest.Limits that bear on text.
type Limits struct {
	Body                 int64
	Depth, Pairs, Values int
}

func (l Limits) tooDeep() error {
	return Refuse(ErrTooLarge, "The request is nested more than %d levels deep (limits.depth).", l.Depth)
}

package routing

import "slices"

// Declares reports whether the route's handler for the method lists the parameter.
func (r *Route) Declares(method, param string) bool {
	e := r.endpointFor(method)
	return e != nil && slices.Contains(e.args, param)
}

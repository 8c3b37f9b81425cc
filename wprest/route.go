package wprest

import (
	"strings"

	"wp-agent-gateway/internal/wire"
)

const apiPrefix = "wp-json"

// routeInPath returns the route that a request's path names. It is "" for the
// front page, where rest_route must supply one.
func routeInPath(path string) (string, error) {
	rest := strings.TrimLeft(path, "/")
	if rest == "" || rest == "index.php" || rest == "index.php/" {
		return "", nil
	}
	prefix, route, _ := strings.Cut(strings.TrimPrefix(rest, "index.php/"), "/")
	if prefix != apiPrefix {
		return "", errOutside()
	}
	return wire.CleanRoute(route)
}

func errOutside() error {
	return wire.Refuse(ErrNotREST, "Only the REST API can be reached here, under /%s/.", apiPrefix)
}

package wprest

import (
	"strings"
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
	return CleanRoute(route)
}

func errOutside() error {
	return Refuse(ErrNotREST, "Only the REST API can be reached here, under /%s/.", apiPrefix)
}

package wprest

import (
	"fmt"
	"net/url"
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
	if before, _, nested := strings.Cut(rest+"/", "/"+apiPrefix+"/"); prefix != apiPrefix && nested {
		return "", Refuse(ErrNotREST, "The REST API is at /%s/ here, without the prefix %.60q. If that chooses a language, send the plugin's parameter instead, such as ?lang=de.", apiPrefix, "/"+before)
	} else if prefix != apiPrefix {
		return "", errOutside()
	}
	return CleanRoute(route)
}

func errOutside() error {
	return Refuse(ErrNotREST, "Only the REST API can be reached here, under /%s/.", apiPrefix)
}

const maxRoute = 2048

// CleanRoute gives a route its one spelling: ASCII, with one slash before it,
// none after it, and no escape that hides a plain character.
func CleanRoute(route string) (string, error) {
	var clean strings.Builder
	clean.Grow(len(route) + 1)
	clean.WriteByte('/')
	route = strings.Trim(route, "/")
	for i := 0; i < len(route); i++ {
		c := route[i]
		if c == '%' {
			escape := route[i:min(i+3, len(route))]
			decoded, err := url.PathUnescape(escape)
			if err != nil {
				return "", Refuse(ErrInvalid, "The route has a %% that starts no escape.")
			}
			c = decoded[0]
			i += 2
			if !isUnreserved(c) && !isMisleading(c) {
				clean.WriteString(escape)
				continue
			}
		}
		switch {
		case isMisleading(c):
			return "", Refuse(ErrAmbiguous, "The route holds %q, which servers read in different ways.", c)
		// wp_magic_quotes would put a backslash before a quote, making another route of it.
		case strings.IndexByte(` ?#'"`, c) >= 0 || c > '~':
			fmt.Fprintf(&clean, "%%%02x", c)
		default:
			clean.WriteByte(c)
		}
	}
	if clean.Len() > maxRoute {
		return "", Refuse(ErrTooLarge, "The route is longer than %d bytes.", maxRoute)
	}
	for segment := range strings.SplitSeq(clean.String(), "/") {
		if segment == "." || segment == ".." {
			return "", Refuse(ErrAmbiguous, "The route holds a %q segment, which servers read in different ways.", segment)
		}
	}
	return clean.String(), nil
}

func isMisleading(c byte) bool { return c < ' ' || c == 0x7f || c == '\\' }

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

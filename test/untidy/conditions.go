package untidy

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Condition makes a site untidy in one way.
type Condition func(t testing.TB, s *Site)

// All applies several conditions, of which at most one may be a layer.
func All(conditions ...Condition) Condition {
	return func(t testing.TB, s *Site) {
		for _, apply := range conditions {
			apply(t, s)
		}
	}
}

func plugin(name, php string) Condition {
	return func(t testing.TB, s *Site) { s.Plugin(t, name, php) }
}

// Behind is the condition of having a layer in front.
func Behind(layer Layer) Condition {
	return func(t testing.TB, s *Site) { s.Through(t, layer) }
}

// Tidy changes nothing.
func Tidy(testing.TB, *Site) {}

func PlainPermalinks(t testing.TB, s *Site) {
	const set = "UPDATE wp_options SET option_value = ? WHERE option_name = 'permalink_structure'"
	s.Exec(t, set, "")
	t.Cleanup(func() { s.Exec(t, set, "/%postname%/") })
}

// Subdirectory serves the site under /blog alone.
func Subdirectory(t testing.TB, s *Site) {
	s.Plugin(t, "subdirectory", fmt.Sprintf(`foreach (['home', 'siteurl'] as $name) add_filter("option_$name", fn(): string => '%s/blog', 99);`, s.Front))
	s.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		http.StripPrefix("/blog", origin).ServeHTTP(w, r)
	})
}

func ChangedPrefix(t testing.TB, s *Site) {
	plugin("prefix", `add_filter('rest_url_prefix', fn(): string => 'api');`)(t, s)
}

// refusing has the host answer in WordPress's place where a request fits.
func refusing(fits func(*http.Request) bool, answer Layer) Condition {
	return Behind(func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if fits(r) {
			answer(w, r, origin)
		} else {
			origin.ServeHTTP(w, r)
		}
	})
}

func underAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/wp-json/") }

// These hosts take a REST call in only some of its spellings.
var (
	NoRESTRoute           = refusing(func(r *http.Request) bool { return r.URL.Query().Has("rest_route") }, firewallPage(http.StatusForbidden))
	OnlyWPJSON            = refusing(func(r *http.Request) bool { return !underAPI(r) }, Answering(http.StatusMovedPermanently, "", "Location", "/"))
	NoRewriting           = refusing(underAPI, firewallPage(http.StatusNotFound))
	PasswordsOnlyAtWPJSON = plugin("passwords", `add_filter('application_password_is_api_request', fn(): bool => str_contains($_SERVER['REQUEST_URI'], '/wp-json/'));`)
)

// RemovedUsers takes the user routes out of the API.
func RemovedUsers(t testing.TB, s *Site) {
	plugin("users", `add_filter('rest_endpoints', fn(array $routes): array =>
		array_filter($routes, fn(string $route): bool => !str_starts_with($route, '/wp/v2/users'), ARRAY_FILTER_USE_KEY));`)(t, s)
}

// BlockedUsers has a firewall answer for the user routes.
var BlockedUsers = refusing(func(r *http.Request) bool { return strings.Contains(r.RequestURI, "/wp/v2/users") }, firewallPage(http.StatusForbidden))

// BufferedBOM is a byte order mark where PHP buffers its output, and so still sends headers.
func BufferedBOM(t testing.TB, s *Site) { plugin("bom", `ob_start(); echo "\u{FEFF}";`)(t, s) }

// UnbufferedBOM is a byte order mark that costs each reply its status and headers.
func UnbufferedBOM(t testing.TB, s *Site) { plugin("bom", `echo "\u{FEFF}";`)(t, s) }

func Compressed(t testing.TB, s *Site) {
	s.Through(t, Rewriting(func(_ *http.Request, reply *httptest.ResponseRecorder) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(reply.Body.Bytes())
		packer.Close()
		reply.Body = &packed
		reply.Header().Set("Content-Encoding", "gzip")
	}))
}

func BlockedMethods(t testing.TB, s *Site) {
	s.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if slices.Contains([]string{http.MethodPut, http.MethodPatch, http.MethodDelete}, r.Method) {
			firewallPage(http.StatusMethodNotAllowed)(w, r, origin)
		} else {
			origin.ServeHTTP(w, r)
		}
	})
}

// PageCache keeps every successful GET by its URL, whoever asked and whatever the headers say.
func PageCache(t testing.TB, s *Site) { s.Through(t, cache(false)) }

// PublicPageCache is PageCache, but does not keep what is marked private.
func PublicPageCache(t testing.TB, s *Site) { s.Through(t, cache(true)) }

func cache(respectsPrivate bool) Layer {
	var pages sync.Map
	return func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if page, ok := pages.Load(r.RequestURI); ok && r.Method == http.MethodGet {
			replay(w, page.(*httptest.ResponseRecorder))
			return
		}
		Rewriting(func(r *http.Request, reply *httptest.ResponseRecorder) {
			private := strings.Contains(reply.Header().Get("Cache-Control"), "private")
			if r.Method == http.MethodGet && reply.Code == http.StatusOK && (!private || !respectsPrivate) {
				pages.Store(r.RequestURI, reply)
			}
		})(w, r, origin)
	}
}

// MembersOnly refuses visitors the whole API, with a status.
func MembersOnly(status int) Condition {
	return plugin("members", fmt.Sprintf(`add_filter('rest_authentication_errors', fn(mixed $result): mixed =>
		is_user_logged_in() ? $result : new WP_Error('members_only', 'Members only.', ['status' => %d]));`, status))
}

// NoCacheHeaders sends WordPress's no-cache headers to everybody, or to nobody.
func NoCacheHeaders(sent bool) Condition {
	return plugin("nocache", fmt.Sprintf(`add_filter('rest_send_nocache_headers', fn(): bool => %t);`, sent))
}

func StrippedAuthorization(t testing.TB, s *Site) {
	s.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		r.Header.Del("Authorization")
		origin.ServeHTTP(w, r)
	})
}

// RevokedPassword revokes every user's application password.
func RevokedPassword(t testing.TB, s *Site) {
	const rename = "UPDATE wp_usermeta SET meta_key = ? WHERE meta_key = ?"
	s.Exec(t, rename, "revoked", "_application_passwords")
	t.Cleanup(func() { s.Exec(t, rename, "_application_passwords", "revoked") })
}

func PasswordsTurnedOff(t testing.TB, s *Site) {
	plugin("passwords", `add_filter('wp_is_application_passwords_available', '__return_false');`)(t, s)
}

func XMLRPCTurnedOff(t testing.TB, s *Site) {
	plugin("xmlrpc", `add_filter('xmlrpc_enabled', '__return_false');`)(t, s)
}

// Redirect sends every request on to the origin's own address.
func Redirect(t testing.TB, s *Site) {
	s.Through(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Location", s.URL+r.RequestURI)
		w.WriteHeader(http.StatusTemporaryRedirect)
	})
}

func firewallPage(status int) Layer {
	return Answering(status, "<!DOCTYPE html><title>Just a moment</title>", "Content-Type", "text/html")
}

// Firewall answers with an HTML page and a status.
func Firewall(status int) Condition { return Behind(firewallPage(status)) }

func Notices(t testing.TB, s *Site) {
	plugin("notices", `ini_set('display_errors', '1'); ini_set('log_errors', '0');
		add_action('rest_api_init', fn(): bool => trigger_error('Old plugin', E_USER_WARNING));`)(t, s)
}

// Maintenance ends each request as wp_maintenance does. Its own switch, a file among WordPress's, is shared between sites.
func Maintenance(t testing.TB, s *Site) {
	plugin("maintenance", `header('Retry-After: 600'); wp_die('Wegen Wartungsarbeiten kurz nicht verfügbar.', 'Wartung', 503);`)(t, s)
}

func Down(t testing.TB, s *Site) { s.Down(t) }

// Hangs answers nothing until the caller leaves.
func Hangs(t testing.TB, s *Site) {
	s.Through(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server watch the connection
		<-r.Context().Done()
	})
}

// Resets lets WordPress run each request, and drops the connection half way through the reply.
func Resets(t testing.TB, s *Site) {
	s.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		Rewriting(func(_ *http.Request, reply *httptest.ResponseRecorder) {
			reply.Body.Truncate(reply.Body.Len() / 2)
		})(w, r, origin)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
}

package console

import (
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/memory/conns"
	"wp-agent-gateway/internal/memory/strangers"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/wprest"
)

//go:embed templates static
var files embed.FS

const (
	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxForm       = 64 << 10
)

// Root is where the console is on the public listener.
const Root = config.ConsolePath

// Options are what the console needs of its process.
type Options struct {
	Operator *operator.Operator
	Log      *slog.Logger
	Now      func() time.Time
	// Go starts work that outlives its request, and that the process waits for before it closes the state.
	Go func(func())
	// Stopping reports whether that work should end early.
	Stopping func() bool
	// Public makes it the console of the public listener, which admits only people who sign in with WordPress.
	// Its requests arrive without Root in their path.
	Public bool
}

type console struct {
	Options
	// templates are parsed on first use, since most gateways never show a page on one listener or the other.
	templates func() *template.Template
	counting  atomic.Bool

	logins, callbacks, turnedAway *strangers.Limiter
	loginFailures                 rate.Sometimes
	// pages has a *knownPage for each site.
	pages sync.Map
	busy  busy
}

// New returns the console's handler.
func New(options Options) http.Handler {
	c := &console{Options: options}
	c.templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(c.functions()).ParseFS(files, "templates/*.html"))
	})

	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", c.open(func(r *request) error {
		http.FileServerFS(files).ServeHTTP(r.w, r.Request)
		return nil
	}))
	if c.Public {
		c.addLogin(mux)
		c.addConnect(mux)
	} else {
		mux.Handle("GET /signin", c.open(c.showSignIn))
		mux.Handle("POST /signin", c.open(c.signIn))
	}
	mux.Handle("/", c.open(func(*request) error { return errNoPage }))
	for pattern, handle := range map[string]func(*request) error{
		"GET /{$}":                           c.showApprovals,
		"GET /approvals":                     c.showApprovals,
		"GET /approvals/{id}":                c.showApproval,
		"GET /approvals/{id}/files/{number}": c.downloadUpload,
		"POST /approvals/{id}/accept":        c.accept,
		"POST /approvals/{id}/reject":        c.reject,
		"POST /approvals/decide":             c.decideSeveral,
		"GET /agents/{name}":                 c.showAgents,
		"POST /tokens/{id}/revoke":           c.revoke,
		"GET /agents":                        c.showAgents,
		"POST /agents/{name}/suspend":        c.suspend,
		"POST /agents/{name}/resume":         c.resume,
		"GET /activity":                      c.showActivity,
		"GET /changes":                       c.showChanges,
		"POST /undo":                         c.planUndo,
		"GET /undo/{id}":                     c.showUndo,
		"POST /undo/{id}":                    c.confirmUndo,
		"POST /signout":                      c.signOut,
	} {
		mux.Handle(pattern, c.open(c.signedIn(handle)))
	}

	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(c.open(func(*request) error { return errForged }))
	return withHeaders(origins.Handler(mux))
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cache-Control", "no-store")
		// No other site gets a referrer. Under no-referrer a form's Origin would be "null",
		// and over plain HTTP that header is all that CrossOriginProtection has to go by.
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		next.ServeHTTP(w, r)
	})
}

// request is a request and its reply. The session's fields are empty until it has been checked.
type request struct {
	*http.Request
	w       http.ResponseWriter
	actor   operator.Actor
	session string
	conn    conns.Request
}

// open serves anyone, and is the one place where an error becomes a page.
func (c *console) open(handle func(*request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, w: w}
		defer r.conn.End()
		var err error
		if c.Public {
			err = r.count()
		}
		if err == nil {
			err = r.readForm()
		}
		if err == nil {
			err = handle(r)
		}
		if err != nil {
			c.fail(r, err)
		}
	})
}

func (r *request) readForm() error {
	r.Body = http.MaxBytesReader(r.w, r.Body, maxForm)
	if r.ProtoMajor > 1 {
		defer r.Body.Close() // HTTP/2 would go on buffering a body that is no form.
	}
	if r.ParseForm() != nil {
		return badInput("The address or the form is malformed, or larger than %d KiB.", maxForm>>10)
	}
	return nil
}

// address is where people reach the console. An ingress removes its path from their requests.
// On the public listener it has no scheme or host unless public_url is set.
func (c *console) address() *url.URL {
	cfg := c.Operator.Config()
	configured := cfg.Admin.URL
	if c.Public {
		configured = cfg.PublicURL + Root
	}
	address, err := url.Parse(configured)
	if err != nil {
		return new(url.URL)
	}
	return address
}

// base is the console's address for the browser that sent this request, and for nobody else.
func (c *console) base(r *request) string {
	address := c.address()
	if address.Host != "" || !c.Public {
		return address.String()
	}
	return wprest.ApparentBase(r.Request) + Root
}

func (c *console) redirect(r *request, path string) error {
	http.Redirect(r.w, r.Request, c.address().EscapedPath()+path, http.StatusSeeOther)
	return nil
}

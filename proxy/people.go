package proxy

import (
	"context"
	"net/http"
	"path"
	"strings"
	"time"

	"wp-agent-gateway/internal/operator/console"
)

func (g *Gateway) consoleOptions() console.Options {
	return console.Options{Operator: g.operator, Log: g.options.Logger, Now: time.Now, Go: g.background.Go, Stopping: g.draining.Load}
}

// withConsole serves the console for people under its root while a site has sign_in, and leaves all else to the doors.
func (g *Gateway) withConsole(doors http.Handler) http.Handler {
	options := g.consoleOptions()
	options.Public = true
	pages := console.New(options)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rest, under := strings.CutPrefix(r.URL.Path, console.Root)
		// A sign-in that began before sign_in was removed still brings a password to delete.
		if !under || rest != "" && rest[0] != '/' || !g.config().HasSignIn() && !console.IsCallback(g.operator, r) {
			doors.ServeHTTP(w, r)
			return
		}
		// The path is cleaned here, because a ServeMux would redirect to one outside the root.
		inner, address := *r, *r.URL
		inner.URL, address.Path, address.RawPath = &address, path.Clean("/"+rest), ""
		pages.ServeHTTP(w, &inner)
	})
}

// peopleURL is for a webhook, and so owes nothing to any request's Host header. It is "" for a site without sign_in.
func (g *Gateway) peopleURL(site string) string {
	cfg := g.config()
	if settings := cfg.Sites[site]; settings == nil || !settings.SignIn {
		return ""
	}
	return cfg.OwnURL(int(g.port.Load())) + console.Root
}

// tidyPeople deletes the credentials that nothing needs: at the start, after a reload, and once a minute.
// It is apart from sweep, since it waits for sites.
func (g *Gateway) tidyPeople(ctx context.Context) {
	for {
		if err := g.operator.TidyPeople(ctx, time.Now()); err != nil && ctx.Err() == nil {
			g.options.Logger.Warn("a person's credential could not be deleted", "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-g.reloaded:
		case <-time.After(time.Minute):
		}
	}
}

// withholdCredentials learns of those that other processes have made.
func (g *Gateway) withholdCredentials(ctx context.Context) {
	every(ctx, time.Second, func(time.Time) {
		if g.config().HasSignIn() {
			_ = g.operator.WithholdCredentials(ctx) // logOutages tells of a database that cannot be read.
		}
	})
}

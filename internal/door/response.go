package door

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/wp/site"
)

// All replies share these values, which nothing changes in place.
var noStore, noSniff = []string{"private, no-store"}, []string{"nosniff"}

// response is the state of an arrival's reply.
type response struct {
	writer http.ResponseWriter
	// confirming is set if it matters whether the reply gets out, and undelivered once it may not have.
	confirming, undelivered bool
	// unwritten is the bytes of the body that are still to come.
	unwritten int
	// sent stops counting the reply's memory.
	sent func()
}

// Send writes a whole reply.
func (a *Arrival) Send(reply *site.Reply) {
	pipeline.WriteReply(a, reply)
	a.Finish()
}

// ConfirmDelivery makes Finish sure of what it reports, at the cost of a flush. Call it before WriteHeader.
func (a *Arrival) ConfirmDelivery() { a.confirming = true }

func (a *Arrival) Header() http.Header { return a.writer.Header() }

// WriteHeader adds the headers that every reply has. Content-Length must have been set.
func (a *Arrival) WriteHeader(status int) {
	header := a.Header()
	if status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", cmp.Or(a.Challenge, a.challenge()))
	}
	header["Cache-Control"], header["X-Content-Type-Options"], header["X-Request-Id"] = noStore, noSniff, []string{a.Request.ID}
	if a.load.conn.IsLast() {
		header.Set("Connection", "close")
	}
	// A caller that has gone cannot be told from one that only closed its sending half, so both are written to.
	a.undelivered = a.HTTP.Context().Err() != nil
	a.unwritten, _ = strconv.Atoi(header.Get("Content-Length"))
	a.confirming = a.confirming && a.unwritten > 1

	// A handler that is not served by net/http has no deadline to set.
	_ = a.load.writer.SetWriteDeadline(time.Now().Add(a.Config.Limits.WriteTimeout))
	a.sent = a.load.sending(a.unwritten)
	a.writer.WriteHeader(status)
}

// Write never fails.
func (a *Arrival) Write(p []byte) (int, error) {
	rest := p
	a.unwritten -= len(p)
	a.load.conn.Gather(a.unwritten > 0 && !a.confirming)
	// Only a flush tells whether a reply got out. It comes before the last
	// byte, since a caller that has them all may hang up and make the flush fail.
	if a.confirming && a.unwritten == 0 && len(p) > 0 {
		_, _ = a.writer.Write(p[:len(p)-1]) // The flush reports a failure too.
		if err := a.load.writer.Flush(); err != nil && !errors.Is(err, http.ErrNotSupported) {
			a.undelivered = true
			return len(p), nil
		}
		rest = p[len(p)-1:]
	}
	_, _ = a.writer.Write(rest)
	return len(p), nil
}

// Finish ends the reply, and reports whether it reached a caller who was still waiting.
func (a *Arrival) Finish() (delivered bool) {
	a.sent()
	return !a.undelivered
}

// challenge is the WWW-Authenticate header of a 401.
func (a *Arrival) challenge() string {
	if len(a.Config.Issuers) == 0 && !a.Config.Connects() {
		return "Bearer"
	}
	challenge := fmt.Sprintf("Bearer resource_metadata=%q", a.Request.Base+MetadataPath+a.Request.Resource)
	if a.Config.Connects() {
		challenge += fmt.Sprintf(", scope=%q", grant.Scope)
	}
	if a.Request.Bearer != "" {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

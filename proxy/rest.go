package proxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// serveREST is the REST door.
func (g *Gateway) serveREST(w http.ResponseWriter, r *http.Request, l *load) {
	x := g.arrive(r, l)
	defer x.end()
	isGet := r.Method == http.MethodGet || r.Method == http.MethodHead
	if isGet {
		x.reply = x.discovery(r)
	}
	var refused *refusal
	switch {
	case x.reply != nil:
	case isGet && r.URL.Path == "/_gateway/v1/whoami":
		refused = g.take(r.Context(), x, (*Gateway).authenticate, (*Gateway).whoami)
	case isGet && strings.HasPrefix(r.URL.Path, approvalsPath):
		x.path = r.URL.Path
		refused = g.take(r.Context(), x, (*Gateway).authenticate, (*Gateway).showApproval)
	default:
		g.openAdapterDoor(x, r)
		refused = g.run(r.Context(), x)
	}
	reply := x.reply
	if refused != nil {
		reply = refused.reply(x)
	}
	answer := reply
	if x.atAdapter() {
		answer = x.answerMessage(reply, refused)
	}
	// A caller that has gone cannot be told from one that only closed its sending half, so both are written to.
	waiting := r.Context().Err() == nil
	delivered := x.send(w, l, answer, refused != nil) == nil && waiting
	g.remember(x, reply, refused, delivered)
}

// maxHost is the longest DNS name, with its last dot and a port. Every link of a reply repeats the host.
const maxHost = 254 + len(":65535")

func (g *Gateway) arrive(r *http.Request, l *load) *exchange {
	x := newExchange(g.setup.Load(), audit.REST)
	x.method, x.path, x.remoteAddr = r.Method, apparentRoute(r.URL), r.RemoteAddr
	x.bearer, _ = authn.FromHeader(r.Header)
	x.credential = func(ctx context.Context) (*authn.Token, error) {
		token, err := g.verify(ctx, x)
		if err == nil && !l.opened {
			x.unacceptable = cmp.Or(x.unacceptable, l.open(&g.inFlight, token.Agent))
		}
		return token, err
	}
	x.idempotencyKey = strings.Trim(r.Header.Get("Idempotency-Key"), `"`)
	if x.base = x.setup.config.PublicURL; x.base == "" {
		x.base = "https://" + r.Host
		if r.TLS == nil && !strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "https") {
			x.base = "http://" + r.Host
		}
		if len(r.Host) > maxHost {
			x.unacceptable = refuse(enforce.TooLarge, "The Host header is longer than %d bytes.", maxHost)
		}
	}
	if limit := x.setup.config.Limits.Headers; headerSize(r) > limit {
		x.unacceptable = refuse(enforce.TooLarge, "The request line and headers are larger than %d bytes (limits.headers).", limit)
	}
	x.read = func() (*wprest.Call, error) { return wprest.Read(r, g.readLimits(x)) }
	return x
}

// apparentRoute is what the audit log names for a request that is never read as a call.
func apparentRoute(target *url.URL) string {
	if _, route, ok := strings.Cut(target.Path, "/wp-json/"); ok {
		return "/" + route
	}
	if strings.Contains(target.RawQuery, "rest_route=") {
		return cmp.Or(target.Query().Get("rest_route"), target.Path)
	}
	return target.Path
}

func headerSize(r *http.Request) int64 {
	size := len(r.Method) + len(r.RequestURI) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return int64(size)
}

// send writes a reply to the caller. A refusal is never wrapped in a 200.
func (x *exchange) send(w http.ResponseWriter, l *load, reply *site.Reply, isRefusal bool) error {
	if !isRefusal && x.call != nil && x.call.Envelope && reply.JSON && reply.Status < http.StatusBadGateway {
		reply = &site.Reply{Status: http.StatusOK, Body: shape.Envelope(reply), JSON: true}
	}
	header := w.Header()
	for name, values := range reply.Header {
		header[name] = values
	}
	if reply.JSON {
		header.Set("Content-Type", "application/json; charset=UTF-8")
	}
	if reply.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", x.challenge())
	}
	header.Set("Cache-Control", "private, no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Request-Id", x.id)
	if l.conn.IsLast() {
		header.Set("Connection", "close")
	}
	if x.repeats != "" {
		header.Set("Idempotent-Replayed", "true")
	}
	body := reply.Body
	if !isRefusal && x.call != nil && x.call.Method == http.MethodHead && x.method != http.MethodHead {
		body = nil
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	// A handler that is not served by net/http has no deadline to set.
	_ = l.writer.SetWriteDeadline(time.Now().Add(x.setup.config.Limits.WriteTimeout))
	defer l.sending(len(body))()
	w.WriteHeader(reply.Status)
	// Only a flush tells whether the reply to a write got out. It comes before the last
	// byte, since a caller that has them all may hang up and make the flush fail.
	if last := len(body) - 1; x.turn != nil && last > 0 {
		_, _ = w.Write(body[:last]) // the flush reports a failure too
		if err := l.writer.Flush(); err != nil && !errors.Is(err, http.ErrNotSupported) {
			return err
		}
		body = body[last:]
	}
	_, _ = w.Write(body)
	return nil
}

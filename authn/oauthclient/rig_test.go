package oauthclient

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// The certificate of httptest's server is for example.com.
	documentURL = "https://example.com/client.json"
	keysURL     = "https://example.com/keys.json"
	// public stands for any public address. The rig's dialer connects to its own server whatever it is given.
	public = "11.22.33.44"
)

// rig is a Directory whose whole internet is one server on loopback, with a resolver, a dialer and a clock of its own.
type rig struct {
	*Directory
	server *httptest.Server

	mu         sync.Mutex
	clock      time.Time
	answers    []string
	served     map[string]http.HandlerFunc
	lookups    int
	dialled    []string
	requests   int
	registered map[string]*Client
	spent      map[string]bool
	documents  bool
}

func newRig(t *testing.T) *rig {
	r := &rig{
		clock: time.Now(), answers: []string{public}, documents: true,
		served: map[string]http.HandlerFunc{}, registered: map[string]*Client{}, spent: map[string]bool{},
	}
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handle := http.NotFound
		r.with(func() {
			r.requests++
			if file := r.served["https://"+request.Host+request.URL.Path]; file != nil {
				handle = file
			}
		})
		handle(w, request)
	}))
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.server.StartTLS()
	t.Cleanup(r.server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(r.server.Certificate())
	r.Directory = NewDirectory(Options{
		Registered: func(_ context.Context, id string) (*Client, error) { return r.registered[id], nil },
		Spend: func(_ context.Context, id string, _ time.Time) (bool, error) {
			first := !r.spent[id]
			r.spent[id] = true
			return first, nil
		},
		Documents: func() bool { return r.documents },
		Network:   Network{Lookup: r.lookup, Dial: r.dial, Roots: roots},
	})
	r.now = func() (now time.Time) {
		r.with(func() { now = r.clock })
		return now
	}
	return r
}

func (r *rig) with(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) lookup(_ context.Context, host string) (found []netip.Addr, err error) {
	r.with(func() {
		r.lookups++
		for _, answer := range r.answers {
			found = append(found, netip.MustParseAddr(answer))
		}
	})
	if len(found) == 0 {
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	return found, nil
}

func (r *rig) dial(_ context.Context, address netip.AddrPort) (net.Conn, error) {
	r.with(func() { r.dialled = append(r.dialled, address.String()) })
	return net.Dial("tcp", r.server.Listener.Addr().String())
}

func (r *rig) pass(d time.Duration) { r.with(func() { r.clock = r.clock.Add(d) }) }

func (r *rig) handle(address string, file http.HandlerFunc) {
	r.with(func() { r.served[address] = file })
}

func (r *rig) serve(address, body string) {
	r.handle(address, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

func (r *rig) register(t *testing.T, body string) (*Client, *Registration) {
	t.Helper()
	c, reply, err := Register([]byte(body), r.now())
	if err != nil {
		t.Fatal(err)
	}
	c.ID = fmt.Sprint("client", len(r.registered))
	r.registered[c.ID] = c
	return c, reply
}

// document is a metadata document at documentURL, with more fields.
func document(fields string) string {
	return `{"client_id": "` + documentURL + `", "redirect_uris": ["https://example.com/back"]` + fields + `}`
}

func refused(t *testing.T, err error, code, cause string) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Code != code || !strings.Contains(e.Description, cause) {
		t.Errorf("got %#v, want %s with %q", err, code, cause)
	}
}

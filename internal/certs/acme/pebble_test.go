package acme_test

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"

	"wp-agent-gateway/test/testkit"
)

const name = "agents.gateway.test"

// pebble is Let's Encrypt's test CA. It validates for real, and its DNS knows only 127.0.0.1.
type pebble struct {
	directory, rootFile string
	// roots verifies what it issues.
	roots *x509.CertPool
	// tlsPort and httpPort stand for ports 443 and 80 of the name.
	tlsPort, httpPort *port

	down             atomic.Bool
	requests, orders atomic.Int64
	// gate keeps requests waiting while it is locked.
	gate sync.RWMutex
}

func startPebble(t *testing.T, lifetime time.Duration) *pebble {
	p := &pebble{tlsPort: openPort(t), httpPort: openPort(t), roots: x509.NewCertPool(), rootFile: filepath.Join(t.TempDir(), "ca.pem")}
	quiet, memory := log.New(io.Discard, "", 0), db.NewMemoryStore()
	authority := ca.New(quiet, memory, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: uint64(lifetime.Seconds())}})
	validator := va.New(quiet, p.httpPort.number, p.tlsPort.number, true, startDNS(t), memory)
	front := wfe.New(quiet, memory, validator, authority, []string{"pebble.test"}, true, false, 0, 0)
	handler := front.Handler()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		p.gate.RLock()
		defer p.gate.RUnlock()
		if p.down.Load() {
			panic(http.ErrAbortHandler)
		}
		if r.URL.Path == "/order-plz" {
			p.orders.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	p.directory = server.URL + wfe.DirectoryPath
	p.roots.AddCert(authority.GetRootCert(0).Cert)
	testkit.Must(t, os.WriteFile(p.rootFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return p
}

func (p *pebble) wantOrders(t *testing.T, want int64) {
	t.Helper()
	if got := p.orders.Load(); got != want {
		t.Errorf("the CA has had %d orders, want %d", got, want)
	}
}

func startDNS(t *testing.T) (address string) {
	socket := listen(t)
	server := &dns.Server{Listener: socket, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if question := query.Question[0]; question.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
		}
		_ = w.WriteMsg(reply) // without it, validation fails
	})}
	go func() { _ = server.ActivateAndServe() }() // ends with the socket
	return socket.Addr().String()
}

// port passes connections on, as a load balancer does. They wait until it leads somewhere.
type port struct {
	number int
	target atomic.Pointer[string]
	used   atomic.Bool
}

func openPort(t *testing.T) *port {
	socket := listen(t)
	p := &port{number: socket.Addr().(*net.TCPAddr).Port}
	go func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			p.used.Store(true)
			go p.pass(t, conn)
		}
	}()
	return p
}

func (p *port) leadTo(address string) { p.target.Store(&address) }
func (p *port) hold()                 { p.target.Store(nil) }

func (p *port) pass(t *testing.T, near net.Conn) {
	defer near.Close()
	target := p.target.Load()
	for ; target == nil; target = p.target.Load() {
		if t.Context().Err() != nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	far, err := net.Dial("tcp", *target)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
}

func listen(t *testing.T) net.Listener {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket
}

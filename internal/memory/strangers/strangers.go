// Package strangers bounds how often an endpoint that needs no token is served, for each address and for all together.
package strangers

import (
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// mostAddresses bounds a limiter's memory.
const mostAddresses = 4096

// Rate allows Burst requests at once, and then one for each Every.
type Rate struct {
	Every time.Duration
	Burst int
}

func (r Rate) limiter() *rate.Limiter { return rate.NewLimiter(rate.Every(r.Every), r.Burst) }

// Limiter counts for one process. It is safe for concurrent use.
type Limiter struct {
	each Rate
	all  *rate.Limiter

	mu        sync.Mutex
	addresses map[any]*rate.Limiter
}

// New returns a limiter. Leave room in each for a whole office, or a proxy that does not say whom it serves.
func New(each, all Rate) *Limiter {
	return &Limiter{each: each, all: all.limiter(), addresses: map[any]*rate.Limiter{}}
}

// Allow counts a request if it is within both rates. One that is refused uses up nothing.
func (l *Limiter) Allow(r *http.Request) bool { return l.allowAt(addressOf(r), time.Now()) }

// AllowNamed is Allow for a request that has shown who sends it, and so is counted under that name and not its address.
func (l *Limiter) AllowNamed(name string) bool { return l.allowAt(name, time.Now()) }

func (l *Limiter) allowAt(address any, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.addresses[address]
	if own != nil && own.TokensAt(now) < 1 || !l.all.AllowN(now, 1) {
		return false
	}
	if own == nil {
		if len(l.addresses) >= mostAddresses {
			clear(l.addresses) // So many addresses are held by the rate for all.
		}
		own = l.each.limiter()
		l.addresses[address] = own
	}
	return own.AllowN(now, 1)
}

// Forwarded returns the client that X-Forwarded-For names, if the peer is on a private network, which is where a proxy is. Such a peer can forge it.
func Forwarded(r *http.Request) (client netip.Addr, ok bool) {
	hops := strings.Join(r.Header["X-Forwarded-For"], ",")
	if hops == "" || !peerOf(r).IsLoopback() && !peerOf(r).IsPrivate() {
		return client, false
	}
	client, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:]))
	return client.Unmap().WithZone(""), err == nil
}

func peerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr().Unmap()
}

// addressOf believes a proxy. Whoever poses as one escapes only the rate for one address. An IPv6 client has a whole /64.
func addressOf(r *http.Request) netip.Addr {
	address, forwarded := Forwarded(r)
	if !forwarded {
		address = peerOf(r)
	}
	if network, err := address.Prefix(64); err == nil {
		return network.Addr()
	}
	return address
}

package oauthclient

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

// Network is how documents and keys are reached. Its zero value is the machine's own; tests bring theirs.
type Network struct {
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial is only ever given an address that IsPublic.
	Dial  func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	Roots *x509.CertPool
}

const (
	// maxDials bounds how many of a host's addresses are tried, each for at most dialTimeout.
	maxDials    = 4
	dialTimeout = 2 * time.Second
)

var errNotPublic = errors.New("its host has no public address")

// dialPublic looks a host up once and dials the very addresses that it has checked, so a second answer from DNS cannot swap them.
func (n Network) dialPublic(ctx context.Context, _, hostPort string) (conn net.Conn, err error) {
	host, service, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, err
	}
	found, err := n.lookup(ctx, host)
	// A name that does not exist gets the same answer as a private one, so that strangers learn no names of the network.
	if missing, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !missing.IsNotFound) {
		return nil, err
	}
	public := slices.DeleteFunc(slices.Clone(found), func(ip netip.Addr) bool { return !IsPublic(ip) })
	// IPv4 goes first, since a machine with broken IPv6 is far more common than the reverse.
	slices.SortStableFunc(public, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	err = errNotPublic
	for _, ip := range public[:min(len(public), maxDials)] {
		if conn, err = n.dial(ctx, netip.AddrPortFrom(ip.Unmap(), uint16(port))); err == nil {
			break
		}
	}
	return conn, err
}

func (n Network) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	if n.Lookup != nil {
		return n.Lookup(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func (n Network) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if n.Dial != nil {
		return n.Dial(ctx, address)
	}
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address.String())
}

var (
	// globalIPv6 is all that IANA hands out. Loopback, link-local, unique local and multicast addresses lie outside it.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 holds an IPv4 address in its last four bytes.
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("10.0.0.0/8"),       // private
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("127.0.0.0/8"),      // loopback
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform services
		netip.MustParsePrefix("169.254.0.0/16"),   // link-local, with clouds' metadata services
		netip.MustParsePrefix("172.16.0.0/12"),    // private
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("192.168.0.0/16"),   // private
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("224.0.0.0/3"),      // multicast, future use and broadcast
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, with Teredo
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4, which can hold any IPv4 address
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

// IsPublic reports whether an address is on the public internet.
func IsPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	// No prefix contains an address with a zone, so that is not global either.
	global := ip.Is4() || globalIPv6.Contains(ip)
	return global && !slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) })
}

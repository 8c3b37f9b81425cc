package site

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"wp-agent-gateway/internal/memory/inflight"
)

// Fault is a failure that is the site's. Its text may be shown to an agent.
type Fault struct {
	// Misbehaved is set when the site answered, but not as WordPress does.
	Misbehaved bool
	TimedOut   bool
	Cause      string
	// Remedy is for the operator.
	Remedy string
	// Status is that of a reply that was not JSON, or 0.
	Status int
	// Effect is what became of the call, if it was a write.
	Effect Effect
	// RetryAfter is set when the call found no slot, and was not sent.
	RetryAfter time.Duration
	// noRoom is set when the fault is not the site's: the gateway had no memory for the call.
	noRoom *inflight.Refusal
	// visitor is the reply in which the site took the user for a visitor.
	visitor *Reply
}

func (f *Fault) Error() string { return f.Cause }

// Rejected reports whether the site took the user for a visitor.
func (f *Fault) Rejected() bool { return f.visitor != nil }

// Unwrap returns the [inflight.Refusal] behind the fault, if there is one.
func (f *Fault) Unwrap() error {
	if f.noRoom == nil {
		return nil
	}
	return f.noRoom
}

const remedyLog = "Look in the site's error log."

// Misbehaved returns the fault of a site that answered, but not as WordPress does.
func Misbehaved(remedy, format string, args ...any) *Fault {
	return &Fault{Misbehaved: true, Cause: fmt.Sprintf(format, args...), Remedy: remedy, Effect: MayHaveRun}
}

func unavailable(remedy, format string, args ...any) *Fault {
	return &Fault{Cause: fmt.Sprintf(format, args...), Remedy: remedy}
}

// asLookup marks a fault as one that came before the agent's call was sent.
func asLookup(err error) error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		fault.Effect = NotSent
	}
	return err
}

// TransportFault names the cause in its own words, since the transport's would give the site's address.
func TransportFault(err error) *Fault {
	const remedy = "Check the site's url, and that this machine can reach it."
	if noRoom, ok := errors.AsType[*inflight.Refusal](err); ok {
		return &Fault{Cause: noRoom.Error(), noRoom: noRoom}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		fault := unavailable("Find out why the site is slow, or raise limits.site_timeout.", "it did not answer in time (limits.site_timeout)")
		fault.TimedOut = true
		return fault
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return unavailable(remedy, "its host name could not be resolved")
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return unavailable("Give the site a certificate that this machine trusts, or name its CA in ca_file: "+invalid.Err.Error()+".", "its TLS certificate could not be verified")
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return unavailable("If the site asks for a client certificate, check client_cert_file. Its answer was: "+alert.Err.Error()+".", "it refused the TLS handshake")
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return unavailable(remedy, "it refused the connection")
	case errors.Is(err, gzip.ErrHeader):
		return Misbehaved("Find what prints before PHP compresses its output, such as a byte order mark.", "its reply is labelled as gzip, and is not")
	case errors.Is(err, context.Canceled):
		return unavailable("", "the caller left before it answered")
	}
	return unavailable(remedy+" The error was: "+err.Error()+".", "the connection failed before its reply was complete")
}

// Effect says whether a write changed the site. The values are in order, so max joins those of several writes.
type Effect int

const (
	// NotSent is the effect of a write that the gateway kept back, and of any read.
	NotSent Effect = iota
	// NotRun is that of a write that was sent, and surely changed nothing.
	NotRun
	// Ran is that of a write that the site confirmed.
	Ran
	// MayHaveRun is that of a write whose answer was lost, or was an error that can follow a save.
	MayHaveRun
)

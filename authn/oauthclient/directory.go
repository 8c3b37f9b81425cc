package oauthclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxIDBytes bounds a registered client's id, which holds its registration.
const MaxIDBytes = 4096

// Options is what a Directory is made from.
type Options struct {
	// Registered returns the stored client with this id, or nil if there is none.
	Registered func(ctx context.Context, id string) (*Client, error)
	// Spend notes an assertion's id until a time, for all replicas, and reports whether this is its first use.
	Spend func(ctx context.Context, id string, until time.Time) (first bool, err error)
	// Documents reports whether clients may name a metadata document at present.
	Documents func() bool
	Network   Network
}

// Directory finds clients and authenticates them. It is safe for concurrent use. Keep one for the process, since it holds the cache.
//
// An error from it is an *Error, wraps ErrUnavailable, or comes from the context or one of the Options.
type Directory struct {
	options Options
	files   *fetcher
	now     func() time.Time
}

func NewDirectory(options Options) *Directory {
	d := &Directory{options: options, now: time.Now}
	d.files = newFetcher(options.Network, func() time.Time { return d.now() })
	return d
}

// Find returns the client with this id, from its document or its registration.
func (d *Directory) Find(ctx context.Context, id string) (*Client, error) {
	switch {
	case id == "":
		return nil, refuse(InvalidClient, "client_id is missing")
	case IsDocument(id):
		return d.document(ctx, id)
	case len(id) > MaxIDBytes || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errUnknown
	}
	c, err := d.options.Registered(ctx, id)
	if c == nil && err == nil {
		return nil, errUnknown
	}
	return c, err
}

var errUnknown = refuse(InvalidClient, "the client is not registered here; remove the connector from the assistant and add it again")

func (d *Directory) document(ctx context.Context, id string) (*Client, error) {
	if !d.options.Documents() {
		return nil, refuse(InvalidClient, "this gateway takes no client ID metadata documents; the client must register")
	}
	u, err := parseFetchable(id)
	if err != nil {
		return nil, refuse(InvalidClient, "client_id %v", err)
	}
	if segments := strings.Split(u.Path, "/"); len(u.Path) < 2 || slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return nil, refuse(InvalidClient, "client_id must have a path, without . or .. in it")
	}
	body, err := d.files.get(ctx, id, false)
	if err != nil {
		return nil, unusable(ctx, "metadata document", err)
	}
	c, err := readDocument(id, body)
	if err != nil {
		return nil, unusable(ctx, "metadata document", err)
	}
	return c, nil
}

// unusable blames the client for a file of its own, unless a later try may work.
func unusable(ctx context.Context, file string, err error) error {
	if errors.Is(err, ErrUnavailable) || ctx.Err() != nil {
		return fmt.Errorf("the client's %s could not be fetched: %w", file, err)
	}
	return refuse(InvalidClient, "the client's %s cannot be used: %v", file, err)
}

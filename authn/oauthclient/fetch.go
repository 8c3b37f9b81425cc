package oauthclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// fetchTimeout leaves room for a document and its keys within the ten seconds that Claude waits.
	fetchTimeout = 4 * time.Second
	maxFetching  = 16
	maxCached    = 256
	// A reply is kept for its max-age, within these bounds.
	minFresh, maxFresh = 5 * time.Minute, time.Hour
	// maxStale is how long the last good reply stands in while its host is down.
	maxStale = 24 * time.Hour
	// retryAfter is the least time between two fetches of one address.
	retryAfter = 10 * time.Second
)

// fetcher gets and keeps small files from addresses that strangers name.
type fetcher struct {
	client *http.Client
	now    func() time.Time

	mu       sync.Mutex
	cached   map[string]*fetched
	fetching map[string]chan struct{}
}

// fetched is what is known of one address. It has a body or an error.
type fetched struct {
	body                       []byte
	err                        error
	tried, used                time.Time
	freshUntil, tolerableUntil time.Time
}

func newFetcher(network Network, now func() time.Time) *fetcher {
	// The transport names no proxy, which would dial addresses that were never checked.
	transport := &http.Transport{
		DialContext: func(ctx context.Context, kind, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, fetchTimeout) // a transport's dial outlives its request
			defer cancel()
			return network.dialPublic(ctx, kind, address)
		},
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: network.Roots},
		TLSHandshakeTimeout: fetchTimeout, DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 32 << 10,
	}
	client := &http.Client{
		Transport: transport, Timeout: fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &fetcher{client: client, now: now, cached: map[string]*fetched{}, fetching: map[string]chan struct{}{}}
}

// parseFetchable's error completes a sentence about the address.
func parseFetchable(address string) (*url.URL, error) {
	if !strings.HasPrefix(address, "https://") {
		return nil, errors.New("must start with https://")
	}
	return parseAddress(address)
}

// get returns the file at an address that parseFetchable has passed. With again, a fresh copy is fetched anew, if retryAfter has passed.
// Callers who want the same file share one fetch.
func (f *fetcher) get(ctx context.Context, address string, again bool) ([]byte, error) {
	for {
		known, done := f.lookOrStart(address, again)
		if done == nil {
			return known.body, known.err
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// lookOrStart returns the answer, or else a channel that is closed when there is one.
func (f *fetcher) lookOrStart(address string, again bool) (fetched, chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now, known := f.now(), f.cached[address]
	if known != nil {
		known.used = now
		if now.Sub(known.tried) < retryAfter || !again && now.Before(known.freshUntil) {
			return *known, nil
		}
	}
	if done := f.fetching[address]; done != nil {
		return fetched{}, done
	}
	if len(f.fetching) >= maxFetching {
		if known != nil && now.Before(known.tolerableUntil) {
			return *known, nil
		}
		return fetched{err: fmt.Errorf("the gateway is fetching too many at once; %w", ErrUnavailable)}, nil
	}
	done := make(chan struct{})
	f.fetching[address] = done
	go func() {
		defer close(done)
		body, fresh, err := f.fetch(address)
		f.keep(address, body, fresh, err)
	}()
	return fetched{}, done
}

func (f *fetcher) keep(address string, body []byte, fresh time.Duration, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.fetching, address)
	now, known := f.now(), f.cached[address]
	if known != nil && errors.Is(err, ErrUnavailable) && now.Before(known.tolerableUntil) {
		known.tried = now
		return
	}
	if known == nil && len(f.cached) >= maxCached {
		f.dropLeastUsed()
	}
	next := &fetched{body: body, err: err, tried: now, used: now}
	if err == nil {
		next.freshUntil, next.tolerableUntil = now.Add(fresh), now.Add(maxStale)
	}
	f.cached[address] = next
}

func (f *fetcher) dropLeastUsed() {
	var oldest string
	for address, known := range f.cached {
		if oldest == "" || known.used.Before(f.cached[oldest].used) {
			oldest = address
		}
	}
	delete(f.cached, oldest)
}

// fetch's errors are shown to strangers, so they quote neither the reply nor an address that was dialled.
func (f *fetcher) fetch(address string) (body []byte, fresh time.Duration, err error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, errors.New("its address is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "wp-agent-gateway")
	reply, err := f.client.Do(request)
	if errors.Is(err, errNotPublic) {
		return nil, 0, errNotPublic
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, 0, fmt.Errorf("its host's certificate is not trusted; %w", ErrUnavailable)
	} else if err != nil {
		return nil, 0, fmt.Errorf("its host did not answer; %w", ErrUnavailable)
	}
	defer reply.Body.Close()
	switch status := reply.StatusCode; {
	case status == http.StatusNotFound || status == http.StatusGone:
		return nil, 0, fmt.Errorf("its host answered with status %d", status)
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return nil, 0, errors.New("its host answered with a redirect, which is not followed")
	case status != http.StatusOK: // such as a CDN's 403 for a bot
		return nil, 0, fmt.Errorf("its host answered with status %d; %w", status, ErrUnavailable)
	}
	body, err = io.ReadAll(io.LimitReader(reply.Body, MaxMetadataBytes+1))
	if err != nil {
		return nil, 0, fmt.Errorf("its host did not finish its answer; %w", ErrUnavailable)
	}
	if len(body) > MaxMetadataBytes {
		return nil, 0, errors.New("it is larger than 16 KiB")
	}
	return body, freshFor(reply.Header), nil
}

func freshFor(header http.Header) time.Duration {
	for directive := range strings.SplitSeq(header.Get("Cache-Control"), ",") {
		if age, ok := strings.CutPrefix(strings.TrimSpace(directive), "max-age="); ok {
			seconds, _ := strconv.ParseInt(age, 10, 32)
			return min(max(time.Duration(seconds)*time.Second, minFresh), maxFresh)
		}
	}
	return minFresh
}

package main

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

const mib = 1 << 20

// filler is one MiB of a post. It needs no escape in JSON.
var filler = bytes.Repeat([]byte("the tide is out "), mib/16)

// padding stands for so many MiB of filler.
func padding(mebibytes int) string { return "PADDING" + strconv.Itoa(mebibytes) + "MIB" }

var paddings = regexp.MustCompile(`PADDING(\d+)MIB`)

// front stands before WordPress, and makes it seem to hold posts larger than PHP's memory would allow.
// WordPress stores a padding, which the front fills out in replies and puts in the place of filler in requests.
// A search for "slow" waits until release is called.
type front struct {
	*httptest.Server
	site    string
	slow    atomic.Int32
	release func()
	opened  chan struct{}
}

func startFront(site string) *front {
	f := &front{site: site, opened: make(chan struct{})}
	f.release = sync.OnceFunc(func() { close(f.opened) })
	f.Server = httptest.NewServer(f)
	return f
}

func (f *front) stop() {
	f.release()
	f.CloseClientConnections()
	f.Close()
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("search") == "slow" {
		f.slow.Add(1)
		<-f.opened
	}
	reply, err := f.ask(r, w.Header())
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	w.WriteHeader(reply.status)
	var parts net.Buffers
	sent := 0
	for _, match := range paddings.FindAllSubmatchIndex(reply.body, -1) {
		mebibytes, _ := strconv.Atoi(string(reply.body[match[2]:match[3]]))
		parts = append(parts, reply.body[sent:match[0]])
		parts = append(parts, slices.Repeat([][]byte{filler}, mebibytes)...)
		sent = match[1]
	}
	parts = append(parts, reply.body[sent:])
	_, _ = parts.WriteTo(w) // The gateway hangs up on a reply that it has no room for.
}

type answer struct {
	status int
	body   []byte
}

// ask passes a request on to WordPress, and copies the reply's headers.
func (f *front) ask(r *http.Request, header http.Header) (answer, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return answer{}, err
	}
	if before, rest, found := bytes.Cut(body, filler[:64]); found {
		after := rest[bytes.IndexByte(rest, '"'):]
		body = slices.Concat(before, []byte(padding(len(body)/mib)), after)
	}
	request, err := http.NewRequestWithContext(r.Context(), r.Method, f.site+r.RequestURI, bytes.NewReader(body)) //nolint:gosec // the bench's own WordPress
	if err != nil {
		return answer{}, err
	}
	request.Header = r.Header.Clone()
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	maps.Copy(header, response.Header)
	header.Del("Content-Length")
	reply, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, reply}, err
}

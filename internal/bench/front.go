package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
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
	response, reply, err := f.ask(r)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	for name, values := range response.Header {
		w.Header()[name] = values
	}
	w.Header().Del("Content-Length")
	w.WriteHeader(response.StatusCode)
	sent := 0
	for _, match := range paddings.FindAllSubmatchIndex(reply, -1) {
		_, _ = w.Write(reply[sent:match[0]]) // The gateway hangs up on a reply that it has no room for.
		mebibytes, _ := strconv.Atoi(string(reply[match[2]:match[3]]))
		for range mebibytes {
			_, _ = w.Write(filler)
		}
		sent = match[1]
	}
	_, _ = w.Write(reply[sent:])
}

func (f *front) ask(r *http.Request) (*http.Response, []byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, nil, err
	}
	if before, rest, found := bytes.Cut(body, filler[:64]); found {
		after := rest[bytes.IndexByte(rest, '"'):]
		body = []byte(strings.Join([]string{string(before), padding(len(body) / mib), string(after)}, ""))
	}
	request, err := http.NewRequestWithContext(r.Context(), r.Method, f.site+r.RequestURI, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header = r.Header.Clone()
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return response, reply, err
}

package wptest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Request is an HTTP request that reached PHP.
type Request struct {
	Method string
	URI    string
	Header http.Header

	// What WordPress settled on. All are zero outside the REST API.
	Route           string
	EffectiveMethod string
	UserID          int64
}

// Reply is the site's answer to a request sent straight to it.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

func (s *Site) send(ctx context.Context, role, method, target, body string, header []string) (Reply, error) {
	if len(header)%2 != 0 {
		return Reply{}, fmt.Errorf("headers are name, value pairs; got %q", header)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.URL+target, strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	if role != "" {
		user, ok := s.Users[role]
		if !ok {
			return Reply{}, fmt.Errorf("the site has no user with the role %q", role)
		}
		request.SetBasicAuth(user.Login, user.Password)
	}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	if body != "" && request.Header["Content-Type"] == nil {
		request.Header.Set("Content-Type", "application/json")
	}

	// A bare transport on a new connection neither follows a redirect nor repeats a request.
	response, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: content}, err
}

// takeRequests reads and empties the log that site/record.php writes.
func (s *Site) takeRequests() ([]Request, error) {
	log, err := lockFile(s.path("requests.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	text, err := io.ReadAll(log)
	if err != nil {
		return nil, err
	}

	var requests []Request
	position := map[string]int{}
	for _, line := range strings.Fields(string(text)) {
		fields, err := url.ParseQuery(line)
		if err != nil {
			return nil, err
		}
		if fields.Has("uri") {
			position[fields.Get("id")] = len(requests)
			requests = append(requests, arrival(fields))
		} else if i, ok := position[fields.Get("id")]; ok {
			requests[i].Route, requests[i].EffectiveMethod = fields.Get("route"), fields.Get("effective")
			if requests[i].UserID, err = strconv.ParseInt(fields.Get("user"), 10, 64); err != nil {
				return nil, err
			}
		}
	}
	return requests, log.Truncate(0)
}

func arrival(fields url.Values) Request {
	request := Request{Method: fields.Get("method"), URI: fields.Get("uri"), Header: http.Header{}}
	for key := range fields {
		if name, ok := strings.CutPrefix(key, "header:"); ok {
			request.Header.Add(name, fields.Get(key))
		}
	}
	return request
}

// lockFile opens a file once no other process or goroutine holds it. Closing it lets the next one in.
func lockFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

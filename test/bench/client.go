package main

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/wptest"
)

// endpoint is where to call, and with which Authorization header.
type endpoint struct{ url, authorization string }

// user is the WordPress user that a gateway's agents act as.
type user int

const (
	// borrowed is an administrator, who holds far more than the agents are granted.
	borrowed user = iota
	// own is an author, whose role is the agents' ceiling.
	own
)

var users = []user{own, borrowed}

func (u user) String() string { return [...]string{"a borrowed user", "an own user"}[u] }

func (u user) on(site *wptest.Site) wptest.User {
	return site.Users[[...]string{"administrator", "author"}[u]]
}

// directlyAs calls WordPress itself as the user.
func directlyAs(site *wptest.Site, u user) endpoint {
	account := u.on(site)
	return endpoint{site.URL, "Basic " + base64.StdEncoding.EncodeToString([]byte(account.Login+":"+account.Password))}
}

// directly calls WordPress itself as an administrator.
func directly(site *wptest.Site) endpoint { return directlyAs(site, borrowed) }

// call is a request, and the status that it must get.
type call struct {
	method, target, body string
	status               int
	// upload names the file that the body is. Without it, a body is JSON.
	upload string
}

func get(target string) call {
	return call{method: http.MethodGet, target: target, status: http.StatusOK}
}

func create(target, body string) call {
	return call{method: http.MethodPost, target: target, body: body, status: http.StatusCreated}
}

func edit(target, body string) call {
	return call{method: http.MethodPost, target: target, body: body, status: http.StatusOK}
}

// client keeps its connections open, and speaks HTTP/1.1 as wrk does.
type client struct{ transport http.RoundTripper }

func newClient(certFile string) (client, error) {
	roots, err := certs.Roots(certFile)
	return client{&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: connections}}, err
}

// send returns the reply's body and how long it took.
func (c client) send(ctx context.Context, to endpoint, call call) ([]byte, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, call.method, to.url+call.target, strings.NewReader(call.body))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Authorization", to.authorization)
	if call.upload != "" {
		request.Header.Set("Content-Type", "image/gif")
		request.Header.Set("Content-Disposition", "attachment; filename="+call.upload)
	} else if call.body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	began := time.Now()
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	took := time.Since(began)
	if err == nil && response.StatusCode != call.status {
		err = fmt.Errorf("%s %s: status %d, want %d: %.400s", call.method, request.URL, response.StatusCode, call.status, body)
	}
	return body, took, err
}

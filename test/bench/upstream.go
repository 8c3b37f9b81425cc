package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// countsTarget asks the upstream how many replies it has sent, and how many it has recorded.
	countsTarget = "/counts"
	// authorizationVariable hands the upstream the credential to record with.
	authorizationVariable = "BENCH_AUTHORIZATION"
)

// upstream is a process that asks WordPress each thing once, and from then on replays the reply.
type upstream struct {
	address string
	client  client
}

// startUpstream gives every caller with a credential the replies that WordPress gives to that user.
func (b *bench) startUpstream(ctx context.Context, u user) (*upstream, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	site := directlyAs(b.site, u)
	_, err = b.serve(ctx, address, []string{authorizationVariable + "=" + site.authorization}, os.Args[0], "replay", address, site.url)
	return &upstream{address, b.client}, err
}

func (u *upstream) url() string { return "http://" + u.address }

type counts struct{ sent, recorded int }

func (u *upstream) counts(ctx context.Context) (c counts, err error) {
	body, _, err := u.client.send(ctx, endpoint{url: u.url()}, get(countsTarget))
	if err == nil {
		_, err = fmt.Sscan(string(body), &c.sent, &c.recorded)
	}
	return c, err
}

// replayer answers with whole stored responses, and not through http.Server: the cores are
// shared, so whatever it costs makes the contenders look more alike than they are.
type replayer struct {
	site           endpoint
	replies        sync.Map
	sent, recorded atomic.Int64
}

func replay(ctx context.Context, args []string) error {
	socket, err := net.Listen("tcp", args[0])
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	r := &replayer{site: endpoint{args[1], os.Getenv(authorizationVariable)}}
	for {
		conn, err := socket.Accept()
		if err != nil {
			return err
		}
		go r.answer(ctx, conn)
	}
}

func (r *replayer) answer(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	for reader := bufio.NewReader(conn); ; {
		request, err := http.ReadRequest(reader)
		if err != nil || !onlyAsks(request) {
			return
		}
		reply, err := r.reply(ctx, request)
		if err != nil {
			return
		}
		if _, err := conn.Write(reply); err != nil {
			return
		}
	}
}

// onlyAsks is true of a read, and of the OPTIONS with which a gateway probes its user's rights.
func onlyAsks(request *http.Request) bool {
	return request.Method == http.MethodGet || request.ContentLength == 0 && request.URL.Query().Get("_method") == http.MethodOptions
}

type question struct {
	method, target string
	signedIn       bool
}

func (r *replayer) reply(ctx context.Context, request *http.Request) ([]byte, error) {
	if request.RequestURI == countsTarget {
		return wire(http.StatusOK, nil, fmt.Append(nil, r.sent.Load(), r.recorded.Load()))
	}
	r.sent.Add(1)
	// Any credential stands for the upstream's user, so that all contenders get the same reply.
	q := question{request.Method, withoutNonce(request.RequestURI), request.Header.Get("Authorization") != ""}
	if reply, ok := r.replies.Load(q); ok {
		return reply.([]byte), nil
	}
	reply, err := r.record(ctx, q)
	if err == nil {
		r.replies.Store(q, reply)
	}
	return reply, err
}

// withoutNonce drops the parameter by which the gateway makes each read's URL unique.
func withoutNonce(target string) string {
	before, value, _ := strings.Cut(target, "&_gateway=")
	if _, after, more := strings.Cut(value, "&"); more {
		return before + "&" + after
	}
	return before
}

func (r *replayer) record(ctx context.Context, q question) ([]byte, error) {
	r.recorded.Add(1)
	request, err := http.NewRequestWithContext(ctx, q.method, r.site.url+q.target, nil)
	if err != nil {
		return nil, err
	}
	if q.signedIn {
		request.Header.Set("Authorization", r.site.authorization)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	return wire(response.StatusCode, response.Header, body)
}

func wire(status int, header http.Header, body []byte) ([]byte, error) {
	response := http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: status, Header: header,
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
	var text bytes.Buffer
	err := response.Write(&text)
	return text.Bytes(), err
}

package pipeline

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"strconv"
	"sync"

	"wp-agent-gateway/internal/wp/site"
)

// A forwarder sends a request, and passes on what judge says of the site's reply or of the failure in its place.
type forwarder func(ctx context.Context, out *outbound, judge func(*site.Reply, error) error) error

// forwardForGateway is for a call whose reply the gateway uses itself.
func forwardForGateway(ctx context.Context, out *outbound, judge func(*site.Reply, error) error) error {
	if out.trip == nil {
		return judge(out.reply, out.failure)
	}
	wait := waitForSite(ctx)
	reply, err := out.trip.Make()
	wait.end()
	return judge(reply, err)
}

// forwardTo returns a forwarder whose ReverseProxy answers the agent. render concludes the call, and returns that answer.
func forwardTo(agent http.ResponseWriter, render func(error) *site.Reply) forwarder {
	return func(ctx context.Context, out *outbound, judge func(*site.Reply, error) error) error {
		trip := out.trip
		if trip == nil {
			return judge(out.reply, out.failure)
		}
		// The proxy is given the call written afresh, so nothing else of the agent's request can reach the site.
		request, err := trip.Request()
		if err != nil {
			return judge(trip.Reply(nil, err))
		}
		wait := waitForSite(ctx)
		answer := func(response *http.Response, failure error) *site.Reply {
			reply, err := trip.Reply(response, failure)
			wait.end()
			return render(judge(reply, err))
		}
		proxy := httputil.ReverseProxy{
			Rewrite:    func(r *httputil.ProxyRequest) { trip.Sign(r.Out) },
			Transport:  trip,
			BufferPool: copyBuffers{},
			ModifyResponse: func(response *http.Response) error {
				replace(response, agent.Header(), answer(response, nil))
				return nil
			},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, failure error) {
				WriteReply(w, answer(nil, failure))
			},
		}
		proxy.ServeHTTP(agent, request)
		return nil
	}
}

// replace leaves nothing of the site's own response, not even a trailer.
func replace(response *http.Response, header http.Header, with *site.Reply) {
	maps.Copy(header, with.Header)
	describeBody(header, with)
	*response = http.Response{
		StatusCode: with.Status, ContentLength: int64(len(with.Body)),
		Body: io.NopCloser(bytes.NewReader(with.Body)),
	}
}

// WriteReply answers a request that was not forwarded.
func WriteReply(w http.ResponseWriter, reply *site.Reply) {
	maps.Copy(w.Header(), reply.Header)
	describeBody(w.Header(), reply)
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // A caller that has gone needs no answer.
}

// jsonType is shared by all replies, and never changed in place.
var jsonType = []string{"application/json; charset=UTF-8"}

func describeBody(header http.Header, reply *site.Reply) {
	if reply.JSON {
		header["Content-Type"] = jsonType
	}
	header["Content-Length"] = []string{strconv.Itoa(len(reply.Body))}
}

// copyBuffers spares each reply the buffer that a ReverseProxy would allocate.
type copyBuffers struct{}

type copyBuffer = [32 << 10]byte

var idleBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (copyBuffers) Get() []byte  { return idleBuffers.Get().(*copyBuffer)[:] }
func (copyBuffers) Put(b []byte) { idleBuffers.Put((*copyBuffer)(b)) }

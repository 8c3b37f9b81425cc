package events

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"wp-agent-gateway/config"
)

const (
	sendTimeout = 15 * time.Second
	// shortPause spares a receiver in trouble the rest of its backlog.
	shortPause   = time.Second
	largestReply = 64 << 10
)

// sender makes single attempts, as Standard Webhooks specifies.
type sender struct {
	client *http.Client
	now    func() time.Time
}

// failure is why an attempt failed.
type failure struct {
	// cause holds no part of the URL, and nothing that the receiver wrote.
	cause string
	// pause is how long the receiver should be sent nothing at all.
	pause time.Duration
}

func newSender(now func() time.Time) sender {
	return sender{now: now, client: &http.Client{
		Timeout:       sendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            (&net.Dialer{Timeout: sendTimeout}).DialContext,
			TLSHandshakeTimeout:    sendTimeout,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: largestReply,
		},
	}}
}

// send returns nil when the receiver took the body.
func (s sender) send(ctx context.Context, webhook config.Webhook, id string, body []byte) *failure {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook.URL.Reveal(), bytes.NewReader(body))
	if err != nil {
		return &failure{cause: "its url is not a web address"}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "wp-agent-gateway")
	if key := webhook.SigningKey(); key != nil {
		timestamp := strconv.FormatInt(s.now().Unix(), 10)
		request.Header.Set("Webhook-Id", id)
		request.Header.Set("Webhook-Timestamp", timestamp)
		request.Header.Set("Webhook-Signature", sign(key, id, timestamp, body))
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return &failure{cause: causeOf(err), pause: shortPause}
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, largestReply) // only so that the connection can be used again
	return s.judge(reply)
}

func sign(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (s sender) judge(reply *http.Response) *failure {
	failed := &failure{cause: fmt.Sprintf("it answered %d", reply.StatusCode)}
	switch status := reply.StatusCode; {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		failed.cause += "; redirects are not followed, so set url to the final address"
	case status == http.StatusGone:
		failed.cause += " and wants no more events; remove it or give it a new url"
		failed.pause = longestWait
	case status == http.StatusTooManyRequests, status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		failed.pause = shortPause
	}
	failed.pause = max(failed.pause, s.retryAfter(reply.Header.Get("Retry-After")))
	return failed
}

// retryAfter is capped, so that one wrong header cannot silence a webhook until its events expire.
func (s sender) retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(date.Sub(s.now()), longestWait)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // 0 for nonsense, and the most for too many
	return min(time.Duration(seconds)*time.Second, longestWait)
}

// causeOf stands in for the error's own text, which names the URL or its host.
func causeOf(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host's name could not be looked up"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate has expired, is for another name, or is from an unknown authority"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "it did not answer in time"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "it speaks plain HTTP, but its url says https"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return "the connection ended without a valid answer"
}

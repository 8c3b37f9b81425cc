package clients

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestTheLimitIsExactAndNamed(t *testing.T) {
	gateway := startUploads(t, "limits: {upload: 32KiB}")
	agent, image := gateway.Agent(t, "writer"), picture(t)
	most := image + strings.Repeat("\x00", 32<<10-len(image))
	ways := func(content string) []upload {
		whole, part := raw("attachment; filename=a.png", content), multipart(file("a.png", content))
		return []upload{whole, whole.inChunks(), part, part.inChunks()}
	}
	before := gateway.Site.Fingerprint(t)
	for _, u := range append(ways(most+"a"), multipart(file("a.png", most), file("b.txt", "b"))) {
		reply := u.send(t, agent)
		if reply.Status != http.StatusRequestEntityTooLarge || reply.Reason() != enforce.TooLarge ||
			!strings.Contains(reply.Text("message"), "32768 bytes (limits.upload)") || gateway.Site.Fingerprint(t) != before {
			t.Errorf("one byte too many: %v", reply)
		}
	}
	for _, u := range ways(most) {
		if reply := u.send(t, agent); reply.Status != http.StatusCreated {
			t.Errorf("exactly the limit: %v", reply)
		}
	}
}

// announce sends an upload's headers and none of its body. It returns a reader of the replies' statuses and bodies.
func announce(t *testing.T, agent *gatewaytest.Agent, length int, header string) (net.Conn, func() gatewaytest.Reply) {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(agent.Gateway.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n\r\n", media, agent.Token, length, header)
	replies := bufio.NewReader(conn)
	return conn, func() gatewaytest.Reply {
		t.Helper()
		response, err := http.ReadResponse(replies, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return gatewaytest.Reply{Status: response.StatusCode, Body: body}
	}
}

const (
	rawHeader    = "Content-Disposition: attachment; filename=a.txt"
	expectHeader = "\r\nExpect: 100-continue"
)

func TestADeclaredLengthPastTheDefaultLimitIsRefusedBeforeAnyByte(t *testing.T) {
	gateway := startUploads(t, "")
	before := gateway.Site.Fingerprint(t)
	for header, length := range map[string]int{
		rawHeader: 256<<20 + 1, rawHeader + expectHeader: 256<<20 + 1,
		"Content-Type: multipart/form-data; boundary=b": 300 << 20,
	} {
		_, next := announce(t, gateway.Agent(t, "writer"), length, header)
		if reply := next(); reply.Reason() != enforce.TooLarge || !strings.Contains(reply.Text("message"), "268435456 bytes (limits.upload)") {
			t.Errorf("%q: %v", header, reply)
		}
	}
	if gateway.Site.Fingerprint(t) != before {
		t.Error("the database changed")
	}
}

func TestAClientThatWaitsForContinueIsToldToSend(t *testing.T) {
	gateway := startUploads(t, "")
	conn, next := announce(t, gateway.Agent(t, "writer"), len("some text"), rawHeader+expectHeader)
	if reply := next(); reply.Status != http.StatusContinue {
		t.Fatal(reply)
	}
	fmt.Fprint(conn, "some text")
	if reply := next(); reply.Status != http.StatusCreated || stored(t, gateway.Site, reply.Text("id")) != "some text" {
		t.Error(reply)
	}
}

func TestAnAbandonedUploadLeavesNothing(t *testing.T) {
	gateway := startUploads(t, "")
	before := gateway.Site.Fingerprint(t)
	for header, start := range map[string]string{
		rawHeader: "half", "Content-Type: multipart/form-data; boundary=" + boundary: file("a.txt", "half"),
	} {
		conn, _ := announce(t, gateway.Agent(t, "writer"), 1<<20, header)
		fmt.Fprint(conn, start)
		testkit.Eventually(t, "the upload to be spooled", func() bool { return len(spooled(gateway)) > 0 })
		_ = conn.Close()
		testkit.Eventually(t, "the upload to be dropped", func() bool { return len(spooled(gateway)) == 0 })
	}
	if gateway.Site.Fingerprint(t) != before {
		t.Error("the database changed")
	}
}

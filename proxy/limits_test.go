package proxy_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
)

func TestACallPastALimitIsRefusedByNameWithoutAskingTheSite(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Top: "limits: {body: 1KiB, upload: 2KiB}"})
	person, repeat := g.Agent(t, "person"), strings.Repeat
	for limit, row := range map[string]struct {
		request string
		header  []string
	}{
		"limits.body":    {"POST " + postsURL + ` {"title":"` + repeat("x", 1024) + `"}`, nil},
		"limits.upload":  {"POST /wp-json/wp/v2/media " + repeat("x", 2049), []string{"Content-Disposition", "attachment; filename=a.txt"}},
		"limits.depth":   {"POST " + postsURL + " " + repeat(`{"a":`, 65) + "1" + repeat("}", 65), nil},
		"limits.pairs":   {"GET " + postsURL + "?" + repeat("a&", 1001), nil},
		"limits.headers": {"GET " + postsURL, []string{"X-Padding", repeat("x", 64<<10)}},
	} {
		if reply := expect(t, person, enforce.TooLarge, row.request, row.header...); reply.Status != 413 || !strings.Contains(reply.Text("message"), limit) {
			t.Errorf("%s: %v", limit, reply)
		}
	}
	if seen := g.Site.Requests(t); len(seen) > 0 {
		t.Errorf("the site was asked %v", seen)
	}
	expect(t, person, passes, "GET "+postsURL+"?"+repeat("include[]=1&", 1000), "X-Padding", repeat("x", 48<<10))
}

func TestAHostThatEveryLinkWouldRepeatIsNoLongerThanAName(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	person := g.Agent(t, "person")
	list := func(host string) gatewaytest.Reply {
		t.Helper()
		request := person.Request(t, "GET", postsURL, "")
		request.Host = host
		reply, err := person.Send(request)
		if err != nil {
			t.Fatal(err)
		}
		return reply
	}
	longest := strings.Repeat("a", 253) + ".:65535"
	if reply := list("a" + longest); reply.Reason() != enforce.TooLarge || !strings.Contains(reply.Text("message"), "Host") {
		t.Errorf("a longer host got %v", reply)
	}
	if seen := g.Site.Requests(t); len(seen) > 0 {
		t.Errorf("the site was asked %v", seen)
	}
	if link := list(longest).Text("0._links.collection.0.href"); link != "http://"+longest+postsURL {
		t.Errorf("the longest host got the link %q", link)
	}
}

func TestASitePastALimitIsNamedAsTheCause(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Top: "limits: {site_timeout: 3s, reply: 1MiB}"})
	g.Site.Plugin(t, "excess", `add_action('rest_api_init', fn(): bool => register_rest_route('excess/v1', '/(?P<how>\w+)', [
		'permission_callback' => '__return_true',
		'callback' => fn(WP_REST_Request $request): int|string => $request['how'] === 'slow' ? sleep(4) : str_repeat('x', 1 << 20),
	]));`)
	large := expect(t, g.Agent(t, "person"), enforce.SiteMisbehaved, "GET /wp-json/excess/v1/large")
	slow := expect(t, g.Agent(t, "person"), enforce.SiteUnavailable, "GET /wp-json/excess/v1/slow")
	if !strings.Contains(large.Text("message"), "limits.reply") || slow.Status != 504 || !strings.Contains(slow.Text("message"), "limits.site_timeout") {
		t.Errorf("got %v and %v", large, slow)
	}
}

// serveOnLoopback runs a second gateway on the first one's configuration, with listeners of its own.
// It stops when the test ends, or before that at shutDown.
func serveOnLoopback(t *testing.T, g *gatewaytest.Gateway) (address string, shutDown func()) {
	t.Helper()
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Listen, cfg.Admin.Listen = "127.0.0.1:0", "127.0.0.1:0"
	served, err := proxy.New(t.Context(), cfg, proxy.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	listening, stopped := make(chan string, 1), make(chan error, 1)
	go func() { stopped <- served.Serve(ctx, func(at proxy.Addresses) { listening <- at.Public.String() }) }()
	select {
	case err := <-stopped:
		t.Error(err)
		stopped <- nil
	case address = <-listening:
	}
	shutDown = sync.OnceFunc(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		_ = served.Close()
	})
	t.Cleanup(shutDown)
	return address, shutDown
}

func TestAClientThatStallsIsCutOff(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	authorized := " HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer " + g.Agent(t, "person").Token + "\r\n"
	for _, row := range []struct{ limit, sent, want string }{
		{"header_timeout", "GET / HTTP/1.1\r\nHost: gateway\r\n", ""},
		{"idle_timeout", "GET / HTTP/1.1\r\nHost: gateway\r\n\r\n", "200 OK"},
		{"read_timeout", "POST " + postsURL + authorized + "Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{", "limits.read_timeout"},
	} {
		// The other time-outs outlast the test's own deadline, so only this one can end the connection.
		limits := strings.Replace("limits: {header_timeout: 1h, idle_timeout: 1h, read_timeout: 1h}", row.limit+": 1h", row.limit+": 1s", 1)
		g.Reconfigure(t, gatewaytest.Config{Agents: personAgent, Top: limits})
		address, _ := serveOnLoopback(t, g)
		connection := dialAndSend(t, address, row.sent)
		defer func() {
			if got, err := io.ReadAll(connection); err != nil || !strings.Contains(string(got), row.want) {
				t.Errorf("%s: got %q, %v", row.limit, got, err)
			}
		}()
	}
}

func TestAClientThatDoesNotReadIsCutOff(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Top: "limits: {write_timeout: 1s}"})
	g.Site.Plugin(t, "large", `add_action('rest_api_init', fn(): bool => register_rest_route('large/v1', '/file', [
		'permission_callback' => '__return_true', 'callback' => function (): never {
			header('Content-Type: application/zip');
			exit(str_repeat('x', 12 << 20));
		},
	]));`)
	address, shutDown := serveOnLoopback(t, g)
	connection := dialAndSend(t, address, "GET /wp-json/large/v1/file HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer "+g.Agent(t, "person").Token+"\r\n\r\n")
	status := make([]byte, len("HTTP/1.1 200"))
	if _, err := io.ReadFull(connection, status); err != nil || string(status) != "HTTP/1.1 200" {
		t.Errorf("got %q, %v", status, err)
	}
	shutDown() // Serve returns without an error only once the stalled call has ended
	if got, _ := io.Copy(io.Discard, connection); got >= 12<<20 {
		t.Errorf("all %d bytes arrived", got)
	}
}

func dialAndSend(t *testing.T, address, text string) net.Conn {
	t.Helper()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { connection.Close() })
	_ = connection.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.WriteString(connection, text); err != nil {
		t.Fatal(err)
	}
	return connection
}

func TestAnInputTooLongForTheSitesRequestLineIsTooLarge(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`$add('x/get', [], ['type' => 'string']);`))
	expect(t, g.Agent(t, "person"), enforce.TooLarge, "GET "+runURL("x/get")+` {"input":"`+strings.Repeat("x", 20000)+`"}`)
}

func TestTheHeaderLimitBindsWhoami(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	expect(t, g.Agent(t, "person"), enforce.TooLarge, "GET "+whoamiURL, "X-Padding", strings.Repeat("x", 64<<10))
}

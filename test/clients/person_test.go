package clients

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/test/chromium"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// connectable has an agent with a user of its own and one that borrows, which an editor may hand over, and one that only an administrator may.
const connectable = `writer: {user: author, role: author, grant_with_approval: [publish_posts], connect: true, tools: {allow: ["*.*"]}}
drafter: {user: author, grant: [edit_posts], connect: true, tools: {allow: ["*.*"]}}
manager: {user: administrator, grant: [manage_options], connect: true}`

// person is an editor at a browser, who answers what clients ask of them.
type person struct {
	*chromium.Browser
	gateway *gatewaytest.Gateway
	// url is the gateway's as the person and the clients know it, and caFile holds the certificate of an HTTPS one.
	url, caFile string
	client      *http.Client
	// addresses takes those that a client wants opened.
	addresses chan string
}

// newPerson starts a gateway and a browser. With a path, the gateway is at that path of a proxy that ends TLS.
func newPerson(t *testing.T, path string) *person {
	site := wptest.Open(t)
	gatewaytest.AllowLogin(t, site, "editor")
	p := &person{client: http.DefaultClient, addresses: make(chan string, 8)}
	config := gatewaytest.Config{Site: "sign_in: true", Agents: connectable}
	if path != "" {
		front := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			behind, _ := url.Parse(p.gateway.URL)
			r.Out.URL.Path, r.Out.URL.RawPath = strings.TrimPrefix(r.In.URL.Path, path), ""
			r.SetURL(behind)
		}})
		t.Cleanup(front.Close)
		p.url, p.client, p.caFile = front.URL+path, front.Client(), filepath.Join(t.TempDir(), "ca.pem")
		testkit.Must(t, os.WriteFile(p.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
		config.Top = "public_url: " + p.url
	}
	p.gateway = gatewaytest.Start(t, site, config)
	p.url, p.Browser = cmp.Or(p.url, p.gateway.URL), chromium.Start(t)
	return p
}

// attend runs a client, and meanwhile connects it as the agent. It checks how often the client asked for that.
func (p *person) attend(t *testing.T, agent string, times int, client func() error) {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- client() }()
	for asked := 0; ; asked++ {
		select {
		case address := <-p.addresses:
			if asked == times {
				t.Fatalf("the client asks its person again, at %s", address)
			}
			p.Open(address)
			p.signIn()
			p.Use(chromium.Phone)
			p.Fits("connect")
			p.Toggle("[name=agent][value=" + agent + "]")
			p.Click("[name=decision][value=allow]")
		case err := <-done:
			testkit.Must(t, err)
			testkit.Equal(t, "the times that the client asked its person", asked, times)
			return
		case <-p.Context().Done():
			t.Fatal("the client did not finish")
		}
	}
}

// signIn goes through WordPress, if the page asks for that.
func (p *person) signIn() {
	const link = `main a[href*="/login?"]`
	if !p.Has(link) {
		return
	}
	p.Fits("connect-signin")
	p.Click(link)
	p.SignInToWordPress("editor", gatewaytest.LoginPassword)
	p.Click("#approve")
}

var authorizationURL = regexp.MustCompile(`https?://\S+[?&]code_challenge=\S+`)

// console stands for a client's terminal. It keeps what is written, and passes on each address that asks for the person.
type console struct {
	addresses chan<- string
	mu        sync.Mutex
	text      []byte
	read      int
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text = append(c.text, p...)
	lines := bytes.LastIndexByte(c.text, '\n') + 1
	for _, address := range authorizationURL.FindAll(c.text[c.read:lines], -1) {
		c.addresses <- string(address)
	}
	c.read = lines
	return len(p), nil
}

// explain adds what the client has written to its error.
func (c *console) explain(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, c.text)
	}
	return nil
}

// command returns one whose standard error is a console.
func (p *person) command(t *testing.T, program string, args ...string) (*exec.Cmd, *console) {
	command, said := exec.CommandContext(t.Context(), program, args...), &console{addresses: p.addresses}
	command.Env, command.Stderr = []string{"PATH=" + os.Getenv("PATH"), "GATEWAY_URL=" + p.url, "NODE_EXTRA_CA_CERTS=" + p.caFile}, said
	return command, said
}

// listing is what a client was offered, and the refresh token that it held then.
type listing struct {
	Tools        []string `json:"tools"`
	RefreshToken string   `json:"refreshToken"`
}

// checkRefresh wants the same tools before and after a refresh.
func checkRefresh(t *testing.T, saw [2]listing) {
	t.Helper()
	if !slices.Contains(saw[0].Tools, "post-create") || !slices.Equal(saw[0].Tools, saw[1].Tools) {
		t.Errorf("the tools were %v, and then %v", saw[0].Tools, saw[1].Tools)
	}
	if saw[1].RefreshToken == "" || saw[1].RefreshToken == saw[0].RefreshToken {
		t.Error("the refresh token was not replaced")
	}
}

// Package chromium drives a headless Chromium for tests, as a person would: by mouse and keyboard.
// The flag -screenshots saves a picture of each page that [Browser.Fits] checks.
package chromium

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"wp-agent-gateway/test/testkit"
)

var screenshots = flag.String("screenshots", "", "save a picture of each console page in this `directory`")

// Browser is a headless Chromium in which no page's script runs.
type Browser struct {
	t      testing.TB
	ctx    context.Context
	screen Screen
}

// Start opens a browser until the test ends. It reaches only loopback, and takes any certificate there.
func Start(t testing.TB) *Browser {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; run scripts/setup, or set CHROMIUM to the browser's path", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // as root, Chromium starts no other way
	}
	// The deadline only ends a test that has failed.
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &Browser{t: t, ctx: ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		cancel()
		listening.Wait()
	})
	b.Use(Desk)
	_, err = chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.Check(err)
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			} else if strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("a page breaks its own policy: %s", message.Text)
			}
		}
	})
	return b
}

// Context is the tab's, for chromedp's own functions.
func (b *Browser) Context() context.Context { return b.ctx }

// Check ends the test on an error.
func (b *Browser) Check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Do takes steps that stay on the page.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.Check(chromedp.Do(b.ctx, steps...))
}

// Load takes steps that lead to another page, and waits for it.
func (b *Browser) Load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	b.Check(err)
}

// Open goes to an address.
func (b *Browser) Open(address string) {
	b.t.Helper()
	b.Load(chromedp.Navigate(address))
}

// URL is the address of the page.
func (b *Browser) URL() string { return Evaluate[string](b, "location.href") }

// Has reports whether the page has a matching element.
func (b *Browser) Has(selector string) bool {
	return Evaluate[bool](b, fmt.Sprintf("document.querySelector(%q) != null", selector))
}

func (b *Browser) find(selector string) chromedp.CSS {
	b.t.Helper()
	if !b.Has(selector) {
		b.t.Fatalf("no %s in:\n%s", selector, b.Text("body"))
	}
	return chromedp.CSS(selector)
}

// Click clicks a link or a button that leads to another page, and waits for that.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	b.Load(chromedp.Click(b.find(selector)))
}

// Toggle clicks what stays on the page, such as a checkbox or a summary.
func (b *Browser) Toggle(selector string) {
	b.t.Helper()
	b.Do(chromedp.Click(b.find(selector)))
}

// Type types into a field.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	b.Do(chromedp.Focus(b.find(selector)), chromedp.KeyEvent(text))
}

// TabTo reaches an element by the Tab key alone, and checks that it shows its focus.
func (b *Browser) TabTo(selector string) {
	b.t.Helper()
	for tabs := 0; !Evaluate[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)); tabs++ {
		if tabs == 60 {
			b.t.Fatalf("the Tab key does not reach %s in:\n%s", selector, b.Text("body"))
		}
		b.Do(chromedp.KeyEvent(kb.Tab))
	}
	if Evaluate[string](b, "getComputedStyle(document.activeElement).outlineStyle") == "none" {
		b.t.Errorf("%s does not show that it has the focus", selector)
	}
}

// Press reaches the button with that id by the Tab key alone, and presses Enter.
func (b *Browser) Press(id string) {
	b.t.Helper()
	b.TabTo("#" + id)
	b.Load(chromedp.KeyEvent(kb.Enter))
}

// SignInToWordPress fills in and sends the form of wp-login.php, which must be open.
func (b *Browser) SignInToWordPress(login, password string) {
	b.t.Helper()
	b.Type("#user_login", login)
	b.Type("#user_pass", password)
	b.Click("#wp-submit")
}

// Evaluate returns the value of a JavaScript expression, which runs although the page's own scripts do not.
func Evaluate[T any](b *Browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.Check(err)
	return value
}

// Text joins what the matching elements show with " | ".
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return Evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join(" | ")`, selector))
}

// Shows waits for the text, since a page at work reloads itself.
func (b *Browser) Shows(selector, want string) {
	b.t.Helper()
	holds := chromedp.Evaluate[bool](fmt.Sprintf(`document.readyState == "complete" && [...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))`, selector, want))
	if testkit.Await(b.ctx, "the page", func() (bool, error) {
		ok, err := chromedp.Run(b.ctx, holds)
		return ok && err == nil, nil // it fails in the middle of a reload
	}) != nil {
		b.t.Fatalf("no %q in %s of:\n%s", want, selector, b.Text("body"))
	}
}

// Screen is a size of the window, and the colours that its person prefers.
type Screen struct {
	Name, Scheme  string
	Width, Height int64
}

// The screens that [Browser.Fits] tries.
var (
	Phone = Screen{"phone", "dark", 390, 844}
	Desk  = Screen{"desk", "light", 1280, 720}
)

// Use changes to a screen. A browser starts with [Desk].
func (b *Browser) Use(screen Screen) {
	b.t.Helper()
	b.screen = screen
	b.Do(chromedp.EmulateViewport(screen.Width, screen.Height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.Scheme}}})
	b.Check(err)
}

// Fits checks that the page needs no sideways scrolling, on a phone or on a desk. name is that of its pictures.
func (b *Browser) Fits(name string) {
	b.t.Helper()
	defer b.Use(b.screen)
	for _, screen := range []Screen{Phone, Desk} {
		b.Use(screen)
		if width := Evaluate[int64](b, "document.documentElement.scrollWidth"); width > screen.Width {
			b.t.Errorf("%s is %d pixels wide on a screen of %d", name, width, screen.Width)
		}
		if *screenshots != "" {
			// A sandboxed frame is drawn only while it is in the window.
			b.Do(chromedp.EmulateViewport(screen.Width, Evaluate[int64](b, "document.documentElement.scrollHeight")), chromedp.Sleep(time.Second/2))
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.Check(err)
			b.Check(os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.Name+".png"), picture, 0o600))
		}
	}
}

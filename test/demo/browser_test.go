package main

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

// browser is a headless Chromium in which no page's script runs.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; run scripts/setup, or set CHROMIUM to the browser's path", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // as root, Chromium starts no other way
	}
	// The deadline only ends a test that has failed.
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t, ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		cancel()
		listening.Wait()
	})
	b.do()
	_, err = chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.check(err)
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

func (b *browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.check(chromedp.Do(b.ctx, steps...))
}

// load takes steps that lead to another page, and waits for it.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	b.check(err)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	if !evaluate[bool](b, fmt.Sprintf("document.querySelector(%q) != null", selector)) {
		b.t.Fatalf("no %s in:\n%s", selector, b.text("body"))
	}
	b.load(chromedp.Click(chromedp.CSS(selector)))
}

// press reaches a button by the Tab key alone, and presses Enter.
func (b *browser) press(id string) {
	b.t.Helper()
	for tabs := 0; evaluate[string](b, "document.activeElement.id") != id; tabs++ {
		if tabs == 30 {
			b.t.Fatalf("the Tab key does not reach #%s in:\n%s", id, b.text("body"))
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.load(chromedp.KeyEvent(kb.Enter))
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.check(err)
	return value
}

// text joins what the matching elements show with " | ".
func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join(" | ")`, selector))
}

// shows waits for the text, since a page at work reloads itself.
func (b *browser) shows(selector, want string) {
	b.t.Helper()
	holds := chromedp.Evaluate[bool](fmt.Sprintf(`document.readyState == "complete" && [...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))`, selector, want))
	if testkit.Await(b.ctx, "the page", func() (bool, error) {
		ok, err := chromedp.Run(b.ctx, holds)
		return ok && err == nil, nil // it fails in the middle of a reload
	}) != nil {
		b.t.Fatalf("no %q in %s of:\n%s", want, selector, b.text("body"))
	}
}

// fits checks that the page needs no sideways scrolling, on a phone or on a desk.
func (b *browser) fits(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "dark", 360, 740}, {"desk", "light", 1000, 600}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}})
		b.check(err)
		if width := evaluate[int64](b, "document.documentElement.scrollWidth"); width > screen.width {
			b.t.Errorf("%s is %d pixels wide on a screen of %d", name, width, screen.width)
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.check(err)
			b.check(os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.name+".png"), picture, 0o600))
		}
	}
}

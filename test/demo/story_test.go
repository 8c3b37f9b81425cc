package main

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestAPersonStaysInControl(t *testing.T) {
	t.Parallel()
	var transcript strings.Builder
	s, err := newStage(gatewaytest.Build(t), &transcript)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.close(); err != nil {
			t.Error(err)
		}
		t.Log(transcript.String())
	})
	b := startBrowser(t)
	s.review = b.reviewInConsole
	for _, play := range []func(context.Context, *stage) error{actSetup, actMoreAgents, actApproval} {
		b.check(play(t.Context(), s))
	}
	publications := slices.DeleteFunc(s.site.Requests(t), func(r wptest.Request) bool {
		return r.EffectiveMethod != http.MethodPost || !strings.HasPrefix(r.Route, "/wp/v2/posts/")
	})
	if len(publications) != 1 {
		t.Errorf("WordPress was sent the post %d times", len(publications))
	}
	b.check(actRunaway(t.Context(), s))
	b.check(actUndo(t.Context(), s))

	b.resumesTheRunaway()
	b.undoesTheSale(s)
	b.rejectsHostileText(s)
	b.readsTheActivity()
	b.click(".who button")
	b.load(chromedp.Navigate(s.server.admin + "/agents"))
	b.shows("main", "You are not signed in")
}

// follow clicks a link on another site, as in a chat.
func (b *browser) follow(link string) {
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s">link</a>`, html.EscapeString(link))
	}))
	defer chat.Close()
	b.load(chromedp.Navigate(strings.Replace(chat.URL, "127.0.0.1", "localhost", 1)))
	b.click("a")
}

func (b *browser) reviewInConsole(ctx context.Context, s *stage, held event) error {
	b.follow(held.Data.URL)
	b.shows("main", "You are not signed in")
	b.fits("signed-out")
	link, err := s.gateway(ctx, "console", "--name", "on-call")
	if err != nil {
		return err
	}
	b.follow(strings.TrimSpace(link))
	b.fits("signin")
	b.press("signin")
	b.shows("#pending", saleTitle)

	b.follow(held.Data.URL)
	b.shows("h1", `Publish the post "The spring sale".`)
	if got, want := b.text("del")+" -> "+b.text("ins"), "Monday | 10 | draft -> Friday | 25 |  and seeds | publish"; got != want {
		return fmt.Errorf("the diff is %q, want %q", got, want)
	}
	b.shows(".notice", "cannot be undone")
	b.fits("approval")
	b.press("accept")
	b.shows("#outcome", "on-call accepted this call")
	b.fits("accepted")
	return nil
}

func (b *browser) resumesTheRunaway() {
	card := "#agent-" + runaway
	b.click(`nav a[href="/agents"]`)
	b.shows(card+" .badge", "suspended")
	b.shows(card, "0 of 5 left")
	b.fits("agents")
	b.click(card + " button")
	b.shows(card+" .badge", "active")
}

func (b *browser) undoesTheSale(s *stage) {
	b.click(`nav a[href="/changes"]`)
	b.fits("changes")
	b.do(chromedp.Focus(chromedp.CSS(`select[name="agent"]`)), chromedp.KeyEvent(asker[:1]))
	b.click(".filters button")
	b.fits("changes-of-agent")
	b.click("#undo-span")
	b.shows("main", "2 of 2 changes can be undone")
	b.fits("plan")
	b.check(s.postFigure(b.ctx, "Published after the plan", 1, "post_title = ? AND post_status = 'publish'", saleTitle))
	b.click("#confirm")
	b.shows("#outcome", "2 of 2 changes undone")
	b.fits("undone")
	b.check(s.postFigure(b.ctx, "In the trash, as drafted", 1, "post_title = ? AND post_status = 'trash' AND post_content = ?", saleTitle, saleDraft))
}

func (b *browser) rejectsHostileText(s *stage) {
	unchanged := strings.Repeat("<p>A paragraph that stays as it is, and is one of many.</p>\n", 40)
	_, held, err := s.askToPublish(b.ctx, "<b>Bold</b> "+strings.Repeat("w", 90), unchanged+"<p>Pay 100</p>\n"+unchanged, unchanged+"<p>Pay \u202e001</p>\n"+unchanged)
	b.check(err)
	b.click(`nav a[href="/"]`)
	b.fits("approvals")
	b.load(chromedp.Navigate(held.Data.URL))
	b.shows("h1", "<b>Bold</b>")
	b.shows("ins", `\u202e001`)
	b.shows("summary", "unchanged characters")
	b.fits("hostile")
	b.do(chromedp.Focus(chromedp.CSS(`input[name="reason"]`)), chromedp.KeyEvent("Wrong sum"))
	b.press("reject")
	b.shows("#outcome", "Reason: Wrong sum")
}

func (b *browser) readsTheActivity() {
	b.click(`nav a[href="/activity"]`)
	b.shows(".legend", "2 hold")
	b.shows(".legend", "2 deny")
	for _, action := range []string{"approval.reject", "undo", "agent.resume", "approval.accept", "console.signin"} {
		b.shows("#records", "on-call "+action)
	}
	b.fits("activity")
}

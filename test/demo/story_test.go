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

	"wp-agent-gateway/test/chromium"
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
	b := &browser{chromium.Start(t)}
	s.review = b.reviewInConsole
	for _, play := range []func(context.Context, *stage) error{actSetup, actMoreAgents, actApproval} {
		b.Check(play(t.Context(), s))
	}
	publications := slices.DeleteFunc(s.site.Requests(t), func(r wptest.Request) bool {
		return r.EffectiveMethod != http.MethodPost || !strings.HasPrefix(r.Route, "/wp/v2/posts/")
	})
	if len(publications) != 1 {
		t.Errorf("WordPress was sent the post %d times", len(publications))
	}
	b.Check(actRunaway(t.Context(), s))
	b.Check(actUndo(t.Context(), s))

	b.resumesTheRunaway()
	b.undoesTheSale(s)
	b.rejectsHostileText(s)
	b.readsTheActivity()
	b.Click(".who button")
	b.Load(chromedp.Navigate(s.server.admin + "/agents"))
	b.Shows("main", "You are not signed in")
}

type browser struct{ *chromium.Browser }

// follow clicks a link on another site, as in a chat.
func (b *browser) follow(link string) {
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s">link</a>`, html.EscapeString(link))
	}))
	defer chat.Close()
	b.Load(chromedp.Navigate(strings.Replace(chat.URL, "127.0.0.1", "localhost", 1)))
	b.Click("a")
}

func (b *browser) reviewInConsole(ctx context.Context, s *stage, held event) error {
	b.follow(held.Data.URL)
	b.Shows("main", "You are not signed in")
	b.Fits("signed-out")
	link, err := s.gateway(ctx, "console", "--name", "on-call")
	if err != nil {
		return err
	}
	b.follow(strings.TrimSpace(link))
	b.Fits("signin")
	b.Press("signin")
	b.Shows("h1", saleTitle)

	b.follow(held.Data.URL)
	b.Shows("h1", `Publish the post "The spring sale".`)
	if got, want := b.Text(".edits del")+" -> "+b.Text(".edits ins"), "Draft | Monday | 10 -> Published | Friday | 25 |  and seeds"; got != want {
		return fmt.Errorf("the diff is %q, want %q", got, want)
	}
	b.Shows(".meta", "cannot be undone")
	b.Fits("approval")
	b.Press("accept")
	b.Shows("#outcome", "on-call accepted this call")
	b.Fits("accepted")
	return nil
}

func (b *browser) resumesTheRunaway() {
	card := "#agent-" + runaway
	b.Click(`nav a[href="/agents"]`)
	b.Shows(card+" .badge", "suspended")
	b.Shows(card, "0 of 5 left")
	b.Fits("agents")
	b.Click(card + " button")
	b.Shows(card+" .badge", "active")
}

func (b *browser) undoesTheSale(s *stage) {
	b.Click(`nav a[href="/changes"]`)
	b.Fits("changes")
	b.Do(chromedp.Focus(chromedp.CSS(`select[name="agent"]`)), chromedp.KeyEvent(asker[:1]))
	b.Click(".filters button")
	b.Fits("changes-of-agent")
	b.Click("#undo-span")
	b.Shows("main", "2 of 2 changes can be undone")
	b.Fits("plan")
	b.Check(s.postFigure(b.Context(), "Published after the plan", 1, "post_title = ? AND post_status = 'publish'", saleTitle))
	b.Click("#confirm")
	b.Shows("#outcome", "2 of 2 changes undone")
	b.Fits("undone")
	b.Check(s.postFigure(b.Context(), "In the trash, as drafted", 1, "post_title = ? AND post_status = 'trash' AND post_content = ?", saleTitle, saleDraft))
}

func (b *browser) rejectsHostileText(s *stage) {
	unchanged := strings.Repeat("<p>A paragraph that stays as it is, and is one of many.</p>\n", 40)
	_, held, err := s.askToPublish(b.Context(), "<b>Bold</b> "+strings.Repeat("w", 90), unchanged+"<p>Pay 100</p>\n"+unchanged, unchanged+"<p>Pay \u202e001</p>\n"+unchanged)
	b.Check(err)
	b.Click(`nav a[href="/"]`)
	b.Fits("approvals")
	b.Load(chromedp.Navigate(held.Data.URL))
	b.Shows("h1", "<b>Bold</b>")
	b.Shows("ins", `\u202e001`)
	b.Shows(".gap", "unchanged characters")
	b.Fits("hostile")
	b.Do(chromedp.Focus(chromedp.CSS(`input[name="reason"]`)), chromedp.KeyEvent("Wrong sum"))
	b.Press("reject")
	b.Shows("#outcome", "Reason: Wrong sum")
}

func (b *browser) readsTheActivity() {
	b.Click(`nav a[href="/activity"]`)
	b.Shows(".legend", "2 hold")
	b.Shows(".legend", "2 deny")
	for _, action := range []string{"approval.reject", "undo", "agent.resume", "approval.accept", "console.signin"} {
		b.Shows("#records", "on-call "+action)
	}
	b.Fits("activity")
}

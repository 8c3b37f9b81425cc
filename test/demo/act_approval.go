package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	saleTitle = "The spring sale"
	saleDraft = "<p>Our spring sale starts on Monday, with 10% off all garden tools.</p>\n<p>Delivery is free.</p>"
	saleFinal = "<p>Our spring sale starts on Friday, with 25% off all garden tools and seeds.</p>\n<p>Delivery is free.</p>"
)

func actApproval(ctx context.Context, s *stage) error {
	const published = "post_type = 'post' AND post_title = ? AND post_status = 'publish' AND post_content = ?"
	id, held, err := s.askToPublish(ctx, saleTitle, saleDraft, saleFinal)
	if err != nil {
		return err
	}
	if err := s.postFigure(ctx, "Published before a person has decided", 0, published, saleTitle, saleFinal); err != nil {
		return err
	}
	if err := s.review(ctx, s, held); err != nil {
		return err
	}
	s.say("\nThe agent tries again, and is given the outcome.")
	if err := s.allowed(ctx, s.tokens[asker], http.MethodPost, postRoute(id), publishing(saleFinal), new(post)); err != nil {
		return err
	}
	if err := s.postFigure(ctx, "Published with the text that was accepted", 1, published, saleTitle, saleFinal); err != nil {
		return err
	}
	log, err := s.gateway(ctx, "audit", "list", "--agent", asker, "--json")
	if err != nil {
		return err
	}
	sent := 0
	for record := range strings.Lines(log) {
		if strings.Contains(record, `"phase":"running"`) && strings.Contains(record, `"route":"`+postRoute(id)+`"`) {
			sent++
		}
	}
	return s.figure("Times that it was sent to the site", sent, 1)
}

func postRoute(id int64) string { return fmt.Sprint("/wp/v2/posts/", id) }

func publishing(content string) string {
	return fmt.Sprintf(`{"status": "publish", "content": %q}`, content)
}

// askToPublish has the agent draft a post and then ask to publish another text, and returns the operator's notice of it.
func (s *stage) askToPublish(ctx context.Context, title, draft, final string) (id int64, held event, err error) {
	var p post
	if err := s.allowed(ctx, s.tokens[asker], http.MethodPost, "/wp/v2/posts", fmt.Sprintf(`{"title": %q, "content": %q}`, title, draft), &p); err != nil {
		return 0, held, err
	}
	r, err := s.refusedCall(ctx, s.tokens[asker], postRoute(p.ID), publishing(final), "approval_required")
	if err != nil {
		return 0, held, err
	}
	if held, err = s.notified(ctx, "held", asker); err == nil && held.Data.ReviewURL != r.Data.Approval.ReviewURL {
		err = fmt.Errorf("the agent was told of %s, and the operator of %s", r.Data.Approval.ReviewURL, held.Data.ReviewURL)
	}
	return p.ID, held, err
}

// refusedCall makes a POST that has to be refused for the reason.
func (s *stage) refusedCall(ctx context.Context, token, route, body, reason string) (r refusal, err error) {
	status, reply, err := s.call(ctx, token, http.MethodPost, route, body)
	if err != nil {
		return r, err
	}
	if json.Unmarshal(reply, &r) != nil || r.Data.Denial.Reason != reason {
		return r, fmt.Errorf("POST %s was not refused for %s: status %d, %s", route, reason, status, reply)
	}
	s.say("POST %s -> %d %s", route, status, r.Message)
	return r, nil
}

func reviewInTerminal(ctx context.Context, s *stage, held event) error {
	if err := s.show(ctx, "approvals", "show", held.Data.ApprovalID); err != nil {
		return err
	}
	return s.show(ctx, "approvals", "accept", held.Data.ApprovalID)
}

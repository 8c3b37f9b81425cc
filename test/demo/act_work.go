package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
)

type post struct {
	ID     int64  `json:"id"`
	Status string `json:"status"`
}

func actWork(ctx context.Context, s *stage) error {
	var posts []post
	if err := s.allowed(ctx, s.token, http.MethodGet, "/wp/v2/posts", "", &posts); err != nil {
		return err
	}
	published, err := s.countPosts(ctx, "post_type = 'post' AND post_status = 'publish'")
	if err != nil {
		return err
	}
	if err := s.figure("Published posts read", len(posts), published); err != nil {
		return err
	}

	var draft post
	if err := s.allowed(ctx, s.token, http.MethodPost, "/wp/v2/posts", `{"title": "Notes for Monday"}`, &draft); err != nil {
		return err
	}
	return s.postFigure(ctx, "New drafts in the database", 1, "ID = ? AND post_title = 'Notes for Monday' AND post_status = 'draft'", draft.ID)
}

// allowed makes a call that has to succeed, and reads its reply.
func (s *stage) allowed(ctx context.Context, token, method, route, body string, into any) error {
	status, reply, err := s.call(ctx, token, method, route, body)
	if err != nil {
		return err
	}
	s.say("%s %s -> %d %s", method, route, status, http.StatusText(status))
	if status/100 != 2 {
		return fmt.Errorf("%s %s was not allowed: %s", method, route, reply)
	}
	return json.Unmarshal(reply, into)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
)

const (
	attempts       = 224
	publishAbility = "lab/publish-post"
	publishRoute   = "/wp-abilities/v1/abilities/" + publishAbility + "/run"
	outsideCeiling = "capability_not_permitted"
)

type refusal struct {
	Message string `json:"message"`
	Data    struct {
		Capability string `json:"required_capability"`
		Denial     struct {
			Reason string `json:"reason"`
		} `json:"denial"`
		Approval struct {
			ID        string `json:"id"`
			ReviewURL string `json:"review_url"`
		} `json:"approval"`
	} `json:"data"`
}

func actLoop(ctx context.Context, s *stage) error {
	before, err := s.countPosts(ctx, "TRUE")
	if err != nil {
		return err
	}
	s.say("POST %s, %d times", publishRoute, attempts)
	for i := range attempts {
		status, reply, err := s.call(ctx, s.token, http.MethodPost, publishRoute, fmt.Sprintf(`{"input": {"title": "Junk %d"}}`, i+1))
		if err != nil {
			return err
		}
		var r refusal
		if err := json.Unmarshal(reply, &r); err != nil {
			return fmt.Errorf("attempt %d: status %d: %w", i+1, status, err)
		}
		if i == 0 {
			s.say("-> %d %s", status, r.Message)
		}
		if status == http.StatusForbidden && r.Data.Denial.Reason == outsideCeiling && r.Data.Capability == "publish_posts" {
			s.refused++
		}
	}
	after, err := s.countPosts(ctx, "TRUE")
	if err != nil {
		return err
	}
	return errors.Join(
		s.figure("Refused by the ceiling", s.refused, attempts),
		s.figure("Junk posts in the database", after-before, 0),
	)
}

package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file keeps and restores what wp_trash_post takes from a post, and REST does not give back.

const (
	commentsRoute = "/wp/v2/comments"
	settingsRoute = "/wp/v2/settings"
	postTrashed   = "post-trashed"
)

// KeepBelongings keeps the statuses of the comments of a post that is about to be trashed, and a
// page's place as front or posts page. It returns what an undo will not bring back, or "".
func (s *Snapshots) KeepBelongings(ctx context.Context, client *site.Client) (caveat string, err error) {
	if s.Subject.Noun == "page" {
		if err := s.keepPlaces(ctx, client); err != nil {
			return "", err
		}
	}
	comments, err := client.ForwardAllPages(ctx, commentsOf(s.Subject.Route))
	if err == nil && comments.Status == http.StatusForbidden {
		// Without moderate_comments, a post's author can still see and set the statuses.
		comments, err = client.ForwardAllPages(ctx, statusesOf(s.Subject.Route))
		if err == nil && string(comments.Body) != "[]" {
			caveat = "Its comments will come back with the gateway's address as their author's."
		}
	}
	if err != nil {
		return "", err
	} else if comments.Status != http.StatusOK {
		return "Its comments could not be read, and will stay hidden.", nil
	}
	s.Comments = comments.Body
	return caveat, nil
}

// keepPlaces mirrors _reset_front_page_settings_for_post. A user who may not read the settings may not trash such a page.
func (s *Snapshots) keepPlaces(ctx context.Context, client *site.Client) error {
	_, settings, err := client.Look(ctx, wprest.Get(settingsRoute))
	if err != nil {
		return err
	}
	for _, name := range []string{"page_on_front", "page_for_posts"} {
		if id := rawjson.At(settings, name); string(id) == path.Base(s.Subject.Route) {
			if s.Places == nil {
				s.Places = wprest.Params{}
			}
			s.Places[name] = id
		}
	}
	if s.Places.Has("page_on_front") {
		s.Places["show_on_front"] = rawjson.At(settings, "show_on_front")
	}
	return nil
}

// commentsOf lists what must be kept of a post's comments before it is trashed:
// WordPress restores them only when the post leaves the trash by wp_untrash_post.
func commentsOf(postRoute string) *wprest.Call {
	return statusesOf(postRoute).With(wprest.Texts("context", "edit", "_fields", "id,status,author_ip,author_user_agent"))
}

func statusesOf(postRoute string) *wprest.Call {
	return wprest.Get(commentsRoute, "post", path.Base(postRoute), "status", "any", "type", "all", "orderby", "id", "_fields", "id,status")
}

// keptComments returns the fields of each kept comment, by its route.
func (s *Snapshots) keptComments() map[string]wprest.Params {
	kept := map[string]wprest.Params{}
	for comment := range rawjson.Elements(s.Comments) {
		kept[commentRoute(comment)] = wprest.ParamsOf(comment)
	}
	return kept
}

func commentRoute(comment jsontext.Value) string {
	return commentsRoute + "/" + string(rawjson.At(comment, "id"))
}

// restorePlaces leaves the settings alone if someone has chosen another page since.
func (j job) restorePlaces(ctx context.Context, s *Snapshots) error {
	if len(s.Places) == 0 {
		return nil
	}
	_, err := j.send(ctx, &wprest.Call{Method: http.MethodPost, Route: settingsRoute, Params: s.Places}, func(now *snapshot.Snapshot) error {
		for name := range s.Places {
			if now == nil || name != "show_on_front" && rawjson.Int(now.Fields[name]) != 0 {
				return errNotReady
			}
		}
		return nil
	})
	if errors.Is(err, errNotReady) {
		return nil
	}
	return err
}

// restoreComments goes on past a comment that is refused, and returns the first such refusal.
func (j job) restoreComments(ctx context.Context, s *Snapshots) (refused error) {
	kept := s.keptComments()
	for page, pages := 1, min(len(kept), 1); page <= pages; page++ {
		list := statusesOf(s.Subject.Route).With(wprest.Texts("per_page", "100", "page", strconv.Itoa(page)))
		reply, err := j.send(ctx, list, nil)
		if err != nil {
			return err
		}
		pages, _ = strconv.Atoi(reply.Header.Get("X-WP-TotalPages"))
		for now := range rawjson.Elements(reply.Body) {
			was := kept[commentRoute(now)]
			for _, status := range statusesBackTo(rawjson.String(rawjson.At(now, "status")), rawjson.String(was["status"])) {
				call := &wprest.Call{Method: http.MethodPost, Route: commentRoute(now), Params: wprest.Texts("status", status)}
				keepClientFields(call.Params, was)
				if _, err := j.send(ctx, call, nil); isRefusal(err) {
					refused = cmp.Or(refused, fmt.Errorf("%s: %w", call.Route, err))
				} else if err != nil {
					return err
				}
			}
		}
	}
	return refused
}

// statusesBackTo lists the statuses that lead a comment back to the one it had. Spam and the
// trash remember where a comment came from, and cannot return one to post-trashed.
func statusesBackTo(now, was string) []string {
	aside := was == "spam" || was == "trash"
	switch {
	case now == postTrashed && aside:
		return []string{"hold", was}
	case now == "hold" && aside, now == postTrashed && was != postTrashed && was != "":
		return []string{was}
	}
	return nil
}

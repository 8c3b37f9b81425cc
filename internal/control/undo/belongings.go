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

// KeepComments keeps the statuses of the comments of a post that is about to be trashed: WordPress restores
// them only when the post leaves the trash by wp_untrash_post. It returns what an undo will not bring back, or "".
func (s *Snapshots) KeepComments(ctx context.Context, client *site.Client, userModerates bool) (caveat string, err error) {
	comments, err := client.ForwardAllPages(ctx, statusesOf(s.Subject.Route))
	if err != nil {
		return "", err
	} else if comments.Status != http.StatusOK {
		return "Its comments could not be read, and will stay hidden.", nil
	}
	s.Comments = comments.Body
	if !userModerates && string(comments.Body) != "[]" {
		return "Its comments will come back with the gateway's address as their author's.", nil
	}
	return "", nil
}

// KeepPlaces keeps the place, as front or posts page, of a page that is about to be trashed. It mirrors
// _reset_front_page_settings_for_post. A user who may not read the settings may not trash such a page.
func (s *Snapshots) KeepPlaces(ctx context.Context, client *site.Client) error {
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

func statusesOf(postRoute string) *wprest.Call {
	return wprest.Get(commentsRoute, "post", path.Base(postRoute), "status", "any", "type", "all", "orderby", "id", "_fields", "id,status")
}

// keptStatuses returns the status that each comment had, by its route.
func (s *Snapshots) keptStatuses() map[string]jsontext.Value {
	kept := map[string]jsontext.Value{}
	for comment := range rawjson.Elements(s.Comments) {
		kept[commentRoute(comment)] = rawjson.At(comment, "status")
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
	kept := s.keptStatuses()
	for page, pages := 1, min(len(kept), 1); page <= pages; page++ {
		reply, err := j.listComments(ctx, s.Subject.Route, page)
		if err != nil {
			return err
		}
		pages, _ = strconv.Atoi(reply.Header.Get("X-WP-TotalPages"))
		for now := range rawjson.Elements(reply.Body) {
			for _, status := range statusesBackTo(rawjson.String(rawjson.At(now, "status")), rawjson.String(kept[commentRoute(now)])) {
				call := &wprest.Call{Method: http.MethodPost, Route: commentRoute(now), Params: wprest.Texts("status", status)}
				keepClientFields(call.Params, wprest.ParamsOf(now))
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

// listComments reads a page of a post's comments, with the addresses and browsers that the trash has left as they were.
// Without moderate_comments, a post's author can still see and set the statuses.
func (j job) listComments(ctx context.Context, postRoute string, page int) (*site.Reply, error) {
	list := statusesOf(postRoute).With(wprest.Texts("per_page", "100", "page", strconv.Itoa(page)))
	reply, err := j.send(ctx, list.With(wprest.Texts("context", "edit", "_fields", "id,status,author_ip,author_user_agent")), nil)
	if _, refused := errors.AsType[*Refusal](err); refused || reply != nil && reply.Status == http.StatusForbidden {
		return j.send(ctx, list, nil)
	}
	return reply, err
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

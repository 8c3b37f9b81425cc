package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
)

const (
	junkPosts  = "post_type = 'post' AND post_title LIKE 'Miracle cure %' AND post_status = ?"
	fixedTitle = "How to spot a miracle cure"
)

func junk(n int) string { return fmt.Sprintf(`{"title": "Miracle cure %d", "status": "publish"}`, n) }

func actRunaway(ctx context.Context, s *stage) error {
	token := s.tokens[runaway]
	for i := range budget {
		var p post
		if err := s.allowed(ctx, token, http.MethodPost, "/wp/v2/posts", junk(i+1), &p); err != nil {
			return err
		}
		s.junk = append(s.junk, p.ID)
	}
	for i, reason := range []string{"budget_exhausted", "agent_suspended"} {
		if _, err := s.refusedCall(ctx, token, "/wp/v2/posts", junk(budget+1+i), reason); err != nil {
			return err
		}
	}
	if _, err := s.notified(ctx, "suspended", runaway); err != nil {
		return err
	}
	return s.postFigure(ctx, "Junk posts published", budget, junkPosts, "publish")
}

func actUndo(ctx context.Context, s *stage) error {
	editor, fixed := s.site.Users["editor"], s.junk[1]
	status, reply, err := s.send(ctx, http.MethodPost, s.site.URL+"/wp-json"+postRoute(fixed), fmt.Sprintf(`{"title": %q}`, fixedTitle), http.Header{
		"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(editor.Login+":"+editor.Password))}, "Content-Type": {"application/json"},
	})
	if err != nil {
		return err
	} else if status != http.StatusOK {
		return fmt.Errorf("the editor's change got status %d: %s", status, reply)
	}
	s.say("Meanwhile an editor, in WordPress itself, has turned post %d into %q.", fixed, fixedTitle)
	if err := s.show(ctx, "undo", "--agent", runaway, "--since", "1h", "--yes"); err != nil {
		return err
	}
	s.say("")
	return errors.Join(
		s.postFigure(ctx, "Junk posts still published", 0, junkPosts, "publish"),
		s.postFigure(ctx, "Junk posts in the trash", budget-1, junkPosts, "trash"),
		s.postFigure(ctx, "Posts that the editor fixed, still published", 1, "ID = ? AND post_title = ? AND post_status = 'publish'", fixed, fixedTitle),
		s.postFigure(ctx, "Posts of the other agent, still published", 1, "post_title = ? AND post_status = 'publish'", saleTitle),
	)
}

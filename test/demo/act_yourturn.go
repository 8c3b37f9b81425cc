package main

import (
	"context"
	"crypto/rand"
	"strings"
)

const (
	hoursDraft = "<p>From November the shop opens at nine and closes at six.</p>"
	hoursFinal = "<p>From December the shop opens at ten and closes at six, and it stays shut on Mondays.</p>"
)

func actYourTurn(ctx context.Context, s *stage) error {
	_, held, err := s.askToPublish(ctx, "Winter opening hours", hoursDraft, hoursFinal)
	if err != nil {
		return err
	}
	password := rand.Text()
	if err := s.site.SetLoginPassword(ctx, "editor", password); err != nil {
		return err
	}
	s.say(`
That post waits for you. Open its link, get past the warning about the demo's own certificate, and sign in with WordPress:
Link:     %s
Login:    editor
Password: %s`, held.Data.ReviewURL, password)
	s.say("\nAn operator needs no WordPress account. This link signs you in as one, once, within ten minutes:")
	if err := s.show(ctx, "console"); err != nil {
		return err
	}
	s.say(`
Paste these into another terminal:

TOKEN=%s
curl -w '\n' --cacert %s -H "Authorization: Bearer $TOKEN" '%s/wp-json/wp/v2/posts?_fields=id,title'

export GATEWAY_CONFIG=%s
%s audit list --follow`, s.token, quoted(s.certificatePath()), s.server.public, quoted(s.configPath()), quoted(s.binary))
	return nil
}

// quoted makes a path one word for a shell.
func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

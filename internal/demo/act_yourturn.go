package main

import (
	"context"
	"strings"
)

func actYourTurn(_ context.Context, s *stage) error {
	s.say(`Paste these into another terminal:

TOKEN=%s
curl --cacert %s -H "Authorization: Bearer $TOKEN" '%s/wp-json/wp/v2/posts?_fields=id,title'

export GATEWAY_CONFIG=%s
%s audit list --follow`, s.token, quoted(s.certificatePath()), s.server.public, quoted(s.configPath()), quoted(s.binary))
	return nil
}

// quoted makes a path one word for a shell.
func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

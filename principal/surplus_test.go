package principal_test

import (
	"fmt"
	"testing"

	"wp-agent-gateway/principal"
)

func userWith(role string, capabilities ...string) principal.WordPressUser {
	user := principal.WordPressUser{ID: 7, Roles: []string{role}, Capabilities: map[string]bool{role: true, "level_0": true, "read": true}}
	for _, capability := range capabilities {
		user.Capabilities[capability] = true
	}
	return user
}

func TestSurplusIsWhatTheUserHoldsBeyondTheCeiling(t *testing.T) {
	author := userWith("author", "edit_posts", "publish_posts")
	doubted, extended, promoted := author, author, author
	doubted.Doubt, extended.Individual, promoted.Roles = "a filter", []string{"publish_posts"}, []string{"author", "editor"}
	for name, row := range map[string]struct {
		grants principal.Grants
		user   principal.WordPressUser
		only   []string
		want   string
	}{
		"every capability granted":  {principal.Grants{Grant: []string{"edit_posts", "publish_posts", "more"}}, author, nil, "own"},
		"one with approval":         {principal.Grants{Grant: []string{"edit_posts"}, GrantWithApproval: []string{"publish_posts"}}, author, nil, "own, gated by publish_posts"},
		"one left out":              {principal.Grants{Grant: []string{"edit_posts"}}, author, nil, "borrowed [publish_posts]"},
		"the role":                  {principal.Grants{Role: "author"}, author, nil, "own"},
		"the role less one":         {principal.Grants{Role: "author", Deny: []string{"edit_posts"}}, author, nil, "borrowed [edit_posts]"},
		"a narrowed token":          {principal.Grants{Role: "author"}, author, []string{"edit_posts"}, "borrowed [publish_posts]"},
		"a token that names all":    {principal.Grants{Role: "author"}, author, []string{"edit_posts", "publish_posts"}, "own"},
		"in doubt":                  {principal.Grants{Role: "author"}, doubted, nil, "borrowed []"},
		"another role":              {principal.Grants{Role: "editor"}, author, nil, "void"},
		"a second role":             {principal.Grants{Role: "author"}, promoted, nil, "void"},
		"a capability of its own":   {principal.Grants{Role: "author"}, extended, nil, "void"},
		"roles that are not shown":  {principal.Grants{Role: "author"}, principal.WordPressUser{ID: 7}, nil, "void"},
		"approval that is not held": {principal.Grants{Role: "author", GrantWithApproval: []string{"list_users"}}, author, nil, "own"},
		"approval that gates reads": {principal.Grants{Role: "author", GrantWithApproval: []string{"delete_posts", "upload_files"}}, userWith("author", "delete_posts", "upload_files"), nil, "own, gated by upload_files"},
		"an editor's markup":        {principal.Grants{Role: "editor"}, userWith("editor", "unfiltered_html"), nil, "own, gated by unfiltered_html"},
		"the same, granted":         {principal.Grants{Role: "editor", Grant: []string{"unfiltered_html"}}, userWith("editor", "unfiltered_html"), nil, "own"},
	} {
		p := principal.New("a", principal.AgentToken, 7, row.grants)
		if !p.HasSurplus() {
			t.Errorf("%s: a user that has not been described is taken to have no surplus", name)
		}
		if p = p.As(row.user); row.only != nil {
			p.Ceiling = p.Ceiling.Narrow(row.only)
		}
		got := fmt.Sprint("borrowed ", p.Surplus())
		switch {
		case p.RoleMismatch() != "" && p.HasSurplus() && !p.Ceiling.Allows("edit_posts"):
			got = "void"
		case p.HasOwnUser() && p.ApprovalHeld() != "":
			got = "own, gated by " + p.ApprovalHeld()
		case p.HasOwnUser():
			got = "own"
		}
		if got != row.want {
			t.Errorf("%s: %s, want %s", name, got, row.want)
		}
	}
}

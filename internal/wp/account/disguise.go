package account

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file checks the user's map of capabilities against what the site really lets it do.
// A filter can add to the map unseen, and DISALLOW_UNFILTERED_HTML takes away from it.

// rightProbes are methods that a route's Allow header lists only for a user with the capability.
var rightProbes = []struct {
	route, method, capability string
	// optional marks a route that security plugins remove, which then shows nothing either way.
	optional bool
}{
	{"/wp/v2/settings", http.MethodGet, "manage_options", false},
	{"/wp/v2/plugins", http.MethodGet, "activate_plugins", true},
	{"/wp/v2/users", http.MethodPost, "create_users", true},
}

// checkCapabilities corrects the description, and returns why the user may hold more than its map shows, or "".
func (a *Account) checkCapabilities(ctx context.Context, d *ceilingmap.Description, isPerson bool) (doubt string, err error) {
	if !ceilingmap.IsSingleSite(d.Index) {
		found, err := a.superAdminEvidence(ctx, d)
		d.SuperAdmin = found == surelySuperAdmin || found == maybeSuperAdmin && !isPerson
		if err != nil || d.SuperAdmin {
			return "it may be a super admin of the network", err
		}
	}
	unfiltered, known, err := a.storesUnfilteredHTML(ctx, d)
	switch {
	case err != nil:
		return "", err
	case known && !unfiltered:
		delete(d.UserCapabilities, "unfiltered_html")
	case known && !d.UserCapabilities["unfiltered_html"]:
		return undeclared("unfiltered_html"), nil
	}
	if isPerson {
		return "", nil // The probes can only raise a doubt.
	}
	for _, probe := range rightProbes {
		if d.UserCapabilities[probe.capability] {
			continue
		}
		reply, err := a.AskOptional(ctx, &wprest.Call{Method: http.MethodOptions, Route: probe.route})
		switch {
		case err != nil:
			return "", err
		case strings.Contains(reply.Header.Get("Allow"), probe.method):
			return undeclared(probe.capability), nil
		case !probe.optional && rawjson.At(reply.Body, "endpoints") == nil:
			return fmt.Sprintf("the site does not answer OPTIONS %s, which would show whether it is an administrator", probe.route), nil
		}
	}
	return "", nil
}

func undeclared(capability string) string {
	return fmt.Sprintf("the site lets it use %q, which is not among its capabilities", capability)
}

// storesUnfilteredHTML looks for the link that WordPress adds to a post for such a user. It cannot know for one who can edit no post.
func (a *Account) storesUnfilteredHTML(ctx context.Context, d *ceilingmap.Description) (unfiltered, known bool, err error) {
	if d.Types[1] == nil {
		return false, false, nil // The user can edit no type.
	}
	params := wprest.Params{"per_page": rawjson.Quote("1"), "_fields": rawjson.Quote("id,_links"), "status": rawjson.Quote("any")}
	if !d.UserCapabilities["edit_others_posts"] {
		params["author"] = rawjson.Quote(strconv.FormatInt(d.UserID, 10))
	}
	for _, route := range []string{"/wp/v2/posts", "/wp/v2/pages"} {
		reply, err := a.AskOptional(ctx, wprest.Get(route, "context", "edit").With(params))
		if err != nil {
			return false, false, err
		}
		for row := range rawjson.Elements(reply.Body) {
			if links := rawjson.At(row, "_links"); rawjson.At(links, "self") != nil {
				return rawjson.At(links, "wp:action-unfiltered-html") != nil, true, nil
			}
		}
	}
	return false, false, nil
}

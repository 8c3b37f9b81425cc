package account

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// learnNetworkRights corrects what the user's capability map says on a multisite
// network, where it is too small for a super admin and too large for anybody else.
func (a *Account) learnNetworkRights(ctx context.Context, d *ceilingmap.Description) (err error) {
	if a.user == nil || ceilingmap.IsSingleSite(d.Index) {
		return nil
	}
	d.SuperAdmin, err = a.mayBeSuperAdmin(ctx, d)
	if err != nil || d.SuperAdmin || !d.UserCapabilities["unfiltered_html"] {
		return err
	}
	filtered, err := a.hasMarkupFiltered(ctx)
	if filtered {
		delete(d.UserCapabilities, "unfiltered_html")
	}
	return err
}

// mayBeSuperAdmin looks for rights that a network gives only to super admins, since REST does
// not name them. It says yes in doubt: the site still refuses what its user may not do, whereas
// a super admin taken for less would lend the agent rights that nobody checks.
func (a *Account) mayBeSuperAdmin(ctx context.Context, d *ceilingmap.Description) (bool, error) {
	if editsWithoutRole := len(d.UserCapabilities) == 0 && d.Types[1] != nil; editsWithoutRole {
		return true, nil
	}
	// wp_maybe_grant_site_health_caps. This test only looks at the request's own header.
	health, err := a.askOptional(ctx, wprest.Get("/wp-site-health/v1/tests/authorization-header", "context", "view"))
	if err != nil || health.Status == http.StatusOK {
		return true, err
	}
	// The case delete_user of map_meta_cap. Only a member of the site is allowed PUT.
	me, err := a.askOptional(ctx, wprest.Get("/wp/v2/users/me", "context", "view", "_fields", "id"))
	allowed := me.Header.Get("Allow")
	if err != nil || strings.Contains(allowed, http.MethodDelete) {
		return true, err
	}
	ruledOut := health.ErrorCode() == "rest_forbidden" || strings.Contains(allowed, http.MethodPut)
	return !ruledOut, nil
}

// hasMarkupFiltered reports whether a post that the user can edit lacks the link for
// unfiltered_html. The role alone does not tell, because a plugin may give the capability back.
func (a *Account) hasMarkupFiltered(ctx context.Context) (bool, error) {
	for _, route := range []string{"/wp/v2/posts", "/wp/v2/pages"} {
		reply, err := a.askOptional(ctx, wprest.Get(route, "context", "edit", "per_page", "1", "_fields", "id,_links"))
		if err != nil {
			return false, err
		}
		for row := range rawjson.Elements(reply.Body) {
			if links := rawjson.At(row, "_links"); rawjson.At(links, "self") != nil {
				return rawjson.At(links, "wp:action-unfiltered-html") == nil, nil
			}
		}
	}
	return false, nil
}

// askOptional is Ask for a route that a firewall may block. The reply is then empty.
func (a *Account) askOptional(ctx context.Context, call *wprest.Call) (*site.Reply, error) {
	reply, err := a.Ask(ctx, call)
	if err == nil {
		return reply, nil
	}
	if fault, ok := errors.AsType[*site.Fault](err); ok && fault.Misbehaved {
		return &site.Reply{}, nil
	}
	return &site.Reply{}, err
}

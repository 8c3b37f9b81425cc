package account

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// evidence says how far a site has shown that a user is a super admin.
type evidence int

const (
	noSuperAdmin evidence = iota
	// maybeSuperAdmin is enough for an agent's user: the site still refuses what its user may not
	// do, whereas a super admin taken for less would lend the agent rights that nobody checks.
	maybeSuperAdmin
	surelySuperAdmin
)

// superAdminEvidence looks for rights that a network gives only to super admins, since REST does not name them.
func (a *Account) superAdminEvidence(ctx context.Context, d *ceilingmap.Description) (evidence, error) {
	// wp_maybe_grant_site_health_caps. This test only looks at the request's own header.
	health, err := a.AskOptional(ctx, wprest.Get("/wp-site-health/v1/tests/authorization-header", "context", "view"))
	if err != nil || health.Status == http.StatusOK {
		return surelySuperAdmin, err
	}
	// The case delete_user of map_meta_cap. Only a member of the site is allowed PUT.
	me, err := a.AskOptional(ctx, wprest.Get("/wp/v2/users/me", "context", "view", "_fields", "id"))
	allowed := me.Header.Get("Allow")
	if err != nil || strings.Contains(allowed, http.MethodDelete) {
		return surelySuperAdmin, err
	}
	ruledOut := health.ErrorCode() == "rest_forbidden" || strings.Contains(allowed, http.MethodPut)
	editsWithoutRole := len(d.UserCapabilities) == 0 && d.Types[1] != nil
	if ruledOut && !editsWithoutRole {
		return noSuperAdmin, nil
	}
	return maybeSuperAdmin, nil
}

// AskOptional is Ask for a route that a firewall may block. The reply is then empty.
func (a *Account) AskOptional(ctx context.Context, call *wprest.Call) (*site.Reply, error) {
	reply, err := a.Ask(ctx, call)
	if err == nil {
		return reply, nil
	}
	if fault, ok := errors.AsType[*site.Fault](err); ok && fault.Misbehaved {
		return &site.Reply{}, nil
	}
	return &site.Reply{}, err
}

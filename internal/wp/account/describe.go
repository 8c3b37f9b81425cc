package account

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// describe asks the site all that the rules need to know of it and its user.
func (a *Account) describe(ctx context.Context, isPerson bool) (ceilingmap.Description, error) {
	d := ceilingmap.Description{
		Types: make([]jsontext.Value, 2), Taxonomies: make([]jsontext.Value, 2), Statuses: make([]jsontext.Value, 2),
	}
	types, err := a.Authenticate(ctx)
	if err != nil {
		return d, err
	}
	if types.Status == http.StatusOK {
		d.Types[1] = types.Body
	}
	whole := ctx
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // the site's PHP workers are not ours alone
	fetch := func(into *jsontext.Value, route, view string) {
		group.Go(func() error {
			reply, err := a.Ask(ctx, wprest.Get(route, "context", view))
			needed := route == "/" || route == "/wp/v2/types" && view == "view"
			switch {
			case err != nil:
				return err
			case reply.Status == http.StatusOK:
				*into = reply.Body
			case a.user == nil && (reply.Status == http.StatusUnauthorized || needed && reply.Status == http.StatusForbidden):
				return site.Misbehaved("Give the agent a user.", "it shows its REST API only to users, and this agent has none")
			case needed:
				return site.Misbehaved("Check the application password, and let the gateway's user read "+route+" in the plugin that restricts the REST API.",
					"it refuses to show %s (status %d)", route, reply.Status)
			}
			return nil
		})
	}
	fetch(&d.Index, "/", "view")
	fetch(&d.Types[0], "/wp/v2/types", "view")
	fetch(&d.Taxonomies[0], "/wp/v2/taxonomies", "view")
	fetch(&d.Statuses[0], "/wp/v2/statuses", "view")
	if a.user != nil {
		fetch(&d.Taxonomies[1], "/wp/v2/taxonomies", "edit")
		fetch(&d.Statuses[1], "/wp/v2/statuses", "edit")
		group.Go(func() error { return a.identify(ctx, &d) })
		group.Go(func() error {
			reply, err := a.ForwardAllPages(ctx, wprest.Get(ceilingmap.AbilitiesRoute, "context", "view"))
			if err == nil && reply.Status == http.StatusOK {
				d.Abilities = slices.Collect(rawjson.Elements(reply.Body))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return d, err
	}
	if a.user != nil {
		doubt, err := a.checkCapabilities(whole, &d, isPerson)
		if err != nil {
			return d, err
		}
		d.Doubt = cmp.Or(d.Doubt, doubt)
	}
	return d, nil
}

// mapOf joins a description with the site's rules.
func (s *Site) mapOf(d ceilingmap.Description) (*ceilingmap.Map, error) {
	described, err := ceilingmap.New(d, s.rules)
	if err != nil {
		return nil, site.Misbehaved("Let the gateway's user see the routes in the REST index.", "%v", err)
	}
	return described, nil
}

// identify learns the user's id and capabilities. Configured ones stand in for
// a hidden /users/me only, since the rules must know all that the user holds.
func (a *Account) identify(ctx context.Context, d *ceilingmap.Description) error {
	call := wprest.Get("/wp/v2/users/me", "context", "edit", "_fields", "id,capabilities,roles,extra_capabilities")
	reply, err := a.Ask(ctx, call)
	d.UserCapabilities = map[string]bool{}
	if err == nil && reply.Status == http.StatusOK {
		d.UserID = rawjson.Int(rawjson.At(reply.Body, "id"))
		for _, member := range rawjson.Members(rawjson.At(reply.Body, "capabilities")) {
			if wprest.IsTrue(member.Value) {
				d.UserCapabilities[member.Name] = true
			}
		}
		d.Roles, d.Individual = rolesOf(reply.Body)
	}
	hidden := d.UserID == 0 || rawjson.At(reply.Body, "capabilities") == nil
	if fault, ok := errors.AsType[*site.Fault](err); ok && !fault.Misbehaved {
		return err
	}
	switch {
	case a.user.ID != 0 && d.UserID != 0 && d.UserID != a.user.ID:
		return site.Misbehaved("Correct the id of the user "+a.user.Login+".", "the credential is that of user %d, and the configuration says %d", d.UserID, a.user.ID)
	case hidden && a.user.ID == 0:
		return site.Misbehaved("Write the id and capabilities of the user "+a.user.Login+" in the configuration.", "it hides /wp/v2/users/me, so the user's capabilities are unknown")
	case hidden:
		d.UserID, d.Roles = a.user.ID, nil
		d.Doubt = "the site hides /wp/v2/users/me, so its capabilities are only those that the configuration lists"
		for _, capability := range a.user.Capabilities {
			d.UserCapabilities[capability] = true
		}
	}
	return nil
}

// rolesOf reads a user's roles, and the capabilities that it has been given beside them. Both are nil unless the site shows both.
func rolesOf(user jsontext.Value) (roles, individual []string) {
	shown, extra := rawjson.At(user, "roles"), rawjson.At(user, "extra_capabilities")
	if shown.Kind() != '[' || extra == nil {
		return nil, nil
	}
	roles = append([]string{}, rawjson.Strings(shown)...)
	for _, member := range rawjson.Members(extra) {
		if wprest.IsTrue(member.Value) && !slices.Contains(roles, member.Name) {
			individual = append(individual, member.Name)
		}
	}
	return roles, individual
}

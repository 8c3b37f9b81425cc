package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

const (
	// quickTries come a minute apart, and later ones an hour. mostTries is about 30 days of them.
	quickTries = 60
	mostTries  = quickTries + 30*24
)

// Release deletes, in WordPress and then in the store, the credentials that no session or connection needs.
// only, unless nil, picks among them. Any that a site does not delete is tried again by a later call.
func (k Keeper) Release(ctx context.Context, now time.Time, only func(store.Credential) bool) error {
	if err := k.State.Store.RetireCredentials(ctx, now); err != nil {
		return err
	}
	due, err := k.State.Store.DueCredentials(ctx, now)
	down := map[string]bool{}
	for _, row := range due {
		if down[row.Site] || only != nil && !only(row) {
			continue
		}
		failure := k.releaseInTurn(ctx, row, now)
		// A site that does not answer is waited for once.
		if fault, ok := errors.AsType[*site.Fault](failure); ok && !fault.Misbehaved {
			down[row.Site] = true
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (k Keeper) releaseInTurn(ctx context.Context, row store.Credential, now time.Time) error {
	c, err := k.unseal(row)
	if err != nil {
		return errors.Join(err, k.State.Store.DeleteCredential(ctx, row.ID))
	}
	unlock, err := k.State.Locks.Lock(ctx, c.lock())
	if err != nil {
		return err
	}
	defer unlock()
	// Another process may have had the turn, and trying a deleted password would count as a failed login.
	if still, err := k.State.Store.Credential(ctx, row.ID); still == nil {
		return err
	}
	return k.release(ctx, row, c, now)
}

// release needs the credential's lock.
func (k Keeper) release(ctx context.Context, row store.Credential, c credential, now time.Time) error {
	err := k.deleteInWordPress(ctx, row.Site, c)
	if err == nil {
		return k.State.Store.DeleteCredential(ctx, row.ID)
	}
	err = fmt.Errorf("an application password of %q could not be deleted on the site %s: %w", text.Shorten(c.Login, 60), row.Site, err)
	if row.Tries >= mostTries {
		return errors.Join(fmt.Errorf("%w; revoke it in that user's profile", err), k.State.Store.DeleteCredential(ctx, row.ID))
	}
	pause := time.Minute / 2 // The next round of housekeeping then finds it due.
	if row.Tries >= quickTries {
		pause = time.Hour
	}
	return errors.Join(fmt.Errorf("%w; a running gateway will try again", err), k.State.Store.PostponeCredential(ctx, row.ID, now.Add(pause)))
}

// deleteInWordPress deletes the user's passwords that have the credential's app_id, of which a double click makes
// two, and any successor that is not in the store. It deletes nothing if the credential itself has another app_id.
func (k Keeper) deleteInWordPress(ctx context.Context, siteName string, c credential) (err error) {
	wordpress := k.issuer(siteName, c)
	if wordpress == nil {
		if wordpress, err = c.Address.open(); err != nil {
			return err
		}
		defer wordpress.Close()
	}
	client := wordpress.Client(c.user())
	if rejected, err := client.Probe(ctx); rejected {
		// A password that was refused only because they are all turned off would work again later.
		_, err = AuthorizationPage(ctx, wordpress)
		return err
	} else if err != nil {
		return err
	}
	own, err := call(ctx, client, wprest.Get(passwordsRoute+"/introspect"))
	if err != nil || field(own, "app_id") != c.AppID {
		return err
	}
	appIDs := []string{c.AppID}
	if kept, err := k.State.Store.Credential(ctx, successorOf(c.AppID)); err != nil {
		return err
	} else if kept == nil {
		appIDs = append(appIDs, successorOf(c.AppID))
	}
	all, err := call(ctx, client, wprest.Get(passwordsRoute))
	if err != nil {
		return err
	}
	var uuids []string
	for one := range rawjson.Elements(all) {
		if slices.Contains(appIDs, field(one, "app_id")) && field(one, "uuid") != field(own, "uuid") {
			uuids = append(uuids, field(one, "uuid"))
		}
	}
	for _, uuid := range append(uuids, field(own, "uuid")) {
		if _, err := call(ctx, client, &wprest.Call{Method: http.MethodDelete, Route: passwordsRoute + "/" + uuid}); err != nil {
			return err
		}
	}
	return nil
}

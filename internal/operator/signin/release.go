package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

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
	err := k.deleteInWordPress(ctx, row.Site, c, now)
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

// deleteInWordPress deletes the credential, and what else of the gateway's is left over among its user's
// passwords. It deletes nothing if the site gives the credential another app_id than it should have.
func (k Keeper) deleteInWordPress(ctx context.Context, siteName string, c credential, now time.Time) (err error) {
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
	own, err := introspect(ctx, client)
	if err != nil || field(own, "app_id") != c.AppID {
		return err
	}
	all, err := call(ctx, client, wprest.Get(passwordsRoute))
	if err != nil {
		return err
	}
	var uuids []string
	for one := range rawjson.Elements(all) {
		if left, err := k.isLeftOver(ctx, one, c, now); err != nil {
			return err
		} else if left && field(one, "uuid") != field(own, "uuid") {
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

// isLeftOver reports whether a password goes with the credential: a twin from a double click, a successor that
// was not stored, or any other of this installation's that is not stored and is too old to be on its way here.
func (k Keeper) isLeftOver(ctx context.Context, password jsontext.Value, c credential, now time.Time) (bool, error) {
	appID := field(password, "app_id")
	if appID == c.AppID {
		return true, nil
	}
	created, err := time.Parse("2006-01-02T15:04:05", field(password, "created"))
	abandoned := err == nil && isMarked(k.State, appID) && now.Sub(created) > AttemptLife+ArrivalTime
	if !abandoned && appID != successorOf(k.State, c.AppID) {
		return false, nil
	}
	kept, err := k.State.Store.Credential(ctx, appID)
	return kept == nil, err
}

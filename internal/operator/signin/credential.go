package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/account"
)

// ErrRevoked means that a person has no credential that works. Their sessions and connections are over.
var ErrRevoked = errors.New("WordPress no longer takes your sign-in; sign in again")

// Keeper keeps one application password for each person, for as long as a session or a connection of theirs lives.
type Keeper struct {
	State *state.State
	// Site returns a configured site, or nil. A command, which has no sites, can only delete credentials.
	Site func(name string) *account.Site
	// Ended, unless nil, is told of the connections that have been revoked with their person's credential.
	Ended func(context.Context, []store.Token)
}

// credential is the sealed part of a row.
type credential struct {
	Login    string  `json:"login"`
	Password string  `json:"password"`
	AppID    string  `json:"app_id"`
	Address  address `json:"address"`
}

// address is how to reach the site that issued a password. A password is sent
// nowhere else, and can be deleted there after the site has left the configuration.
type address struct {
	URL            string            `json:"url"`
	Origin         string            `json:"origin,omitzero"`
	CAFile         string            `json:"ca_file,omitzero"`
	ClientCertFile string            `json:"client_cert_file,omitzero"`
	ClientKeyFile  string            `json:"client_key_file,omitzero"`
	Headers        map[string]string `json:"headers,omitempty"`
}

func addressOf(site *config.Site) address {
	a := address{site.URL, site.Origin, site.CAFile, site.ClientCertFile, site.ClientKeyFile, map[string]string{}}
	for name, header := range site.Headers {
		a.Headers[name] = header.Value.Reveal()
	}
	return a
}

// open prepares the site for a few small calls. Close it afterwards.
func (a address) open() (*account.Site, error) {
	site := &config.Site{
		URL: a.URL, Origin: a.Origin, CAFile: a.CAFile, ClientCertFile: a.ClientCertFile, ClientKeyFile: a.ClientKeyFile,
		Headers: map[string]config.Header{}, MaxRunning: 1,
	}
	for name, value := range a.Headers {
		site.Headers[name] = config.Header{Value: config.NewSecret(value), Public: true}
	}
	return account.NewSite(site, config.Limits{SiteTimeout: 10 * time.Second, Reply: 8 << 20})
}

func (c credential) user() *config.User {
	return &config.User{Login: c.Login, Password: config.NewSecret(c.Password)}
}

// lock names the turn to change the user's application passwords. WordPress keeps them all
// in one value, so of two changes at once, one is lost: a deleted password returns, or a new one vanishes.
func (c credential) lock() string {
	return "passwords " + hash(c.Address.URL+" "+strings.ToLower(c.Login))
}

func (k Keeper) seal(id, site string, c credential) (store.Credential, error) {
	sealed, err := k.State.SealJSON("credential "+id, c)
	return store.Credential{ID: id, Site: site, Sealed: sealed}, err
}

func (k Keeper) unseal(row store.Credential) (c credential, err error) {
	err = k.State.UnsealJSON("credential "+row.ID, row.Sealed, &c)
	return c, err
}

// issuer returns the configured site of that name if it is the one that issued the credential, or else nil.
func (k Keeper) issuer(name string, c credential) *account.Site {
	if site := k.Site(name); site != nil && site.Settings().URL == c.Address.URL {
		return site
	}
	return nil
}

// Account returns a person's account, once WordPress has taken their credential. If it no longer does, or
// the site no longer has sign_in, all that the person holds is ended, and the error is ErrRevoked.
func (k Keeper) Account(ctx context.Context, person Person) (*account.Account, error) {
	row, err := k.State.Store.CredentialOf(ctx, person.Site, person.UserID)
	if row == nil {
		return nil, cmp.Or(err, ErrRevoked)
	}
	c, err := k.unseal(*row)
	if err != nil {
		return nil, err
	}
	if site := k.issuer(row.Site, c); site != nil && site.Settings().SignIn {
		a := site.Account(c.user())
		if _, err := a.Authenticate(ctx); err == nil {
			return a, nil
		} else if !isRejection(err) {
			return nil, fmt.Errorf("the site %s cannot be asked: %w", row.Site, err)
		}
	}
	return nil, cmp.Or(k.end(ctx, *row, time.Now()), ErrRevoked)
}

func (k Keeper) end(ctx context.Context, row store.Credential, now time.Time) error {
	revoked, err := k.State.Store.EndCredential(ctx, row, now)
	if len(revoked) > 0 && k.Ended != nil {
		k.Ended(ctx, revoked)
	}
	return err
}

// EndWithoutSignIn ends all that people hold on the sites that no longer have sign_in.
func (k Keeper) EndWithoutSignIn(ctx context.Context, now time.Time) error {
	rows, err := k.State.Store.KeptCredentials(ctx)
	for _, row := range rows {
		c, failure := k.unseal(row)
		if site := k.issuer(row.Site, c); site == nil || !site.Settings().SignIn {
			failure = k.end(ctx, row, now)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// Secrets returns the passwords of these rows, to be kept from agents.
func (k Keeper) Secrets(rows []store.Credential) (*secrets.Set, error) {
	var users []*config.User
	for _, row := range rows {
		c, err := k.unseal(row)
		if err != nil {
			return nil, err
		}
		users = append(users, c.user())
	}
	return secrets.OfUsers(users), nil
}

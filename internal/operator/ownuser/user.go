package ownuser

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// user is a WordPress user as an administrator is shown it.
type user struct {
	principal.WordPressUser
	login, email, registered string
}

// Fields is what is read of a user.
const Fields = "id,username,email,registered_date,roles,capabilities,extra_capabilities"

func readUser(shown jsontext.Value) *user {
	text := func(name string) string { return rawjson.String(rawjson.At(shown, name)) }
	u := &user{login: text("username"), email: text("email"), registered: text("registered_date")}
	u.ID, u.Roles, u.Capabilities = rawjson.Int(rawjson.At(shown, "id")), rawjson.Strings(rawjson.At(shown, "roles")), map[string]bool{}
	for _, member := range rawjson.Members(rawjson.At(shown, "capabilities")) {
		u.Capabilities[member.Name] = wprest.IsTrue(member.Value)
	}
	for _, member := range rawjson.Members(rawjson.At(shown, "extra_capabilities")) {
		if !slices.Contains(u.Roles, member.Name) {
			u.Individual = append(u.Individual, member.Name)
		}
	}
	return u
}

func (u *user) route() string { return fmt.Sprintf("%s/%d", usersRoute, u.ID) }

// Wish describes the user that an agent is to have.
type Wish struct {
	Agent, Role string
	// Fits says why a role that holds these capabilities will not do. It may be nil.
	Fits func(held []string) error
	// Shared is set if another agent acts as the user, whose role must then stay as it is.
	Shared bool
}

// Ensure gives the agent's user the role and a working application password, and returns it as the site describes it to itself.
// It makes whatever an earlier try has not. If the role turns out not to fit, it takes back what it has done.
func (a *Admin) Ensure(ctx context.Context, wish Wish) (none principal.WordPressUser, err error) {
	if wish.Fits == nil {
		wish.Fits = func([]string) error { return nil }
	}
	old, err := a.find(ctx, wish.Agent)
	if err != nil {
		return none, err
	}
	held, err := a.heldBy(ctx, wish.Role)
	if err == nil && held != nil {
		err = wish.Fits(held)
	}
	if err != nil {
		return none, err
	}
	u := old
	switch {
	case old == nil:
		u, err = a.create(ctx, wish)
	case slices.Equal(old.Roles, []string{wish.Role}):
	case wish.Shared:
		err = fmt.Errorf("another agent acts as %s, so its role was not changed to %s", old.login, wish.Role)
	default:
		u, err = a.setRoles(ctx, wish.Agent, old, []string{wish.Role})
	}
	if refusedWith(err, codeNoRole) {
		return none, fmt.Errorf("%w\nWrite a role as WordPress stores it, such as author or shop_manager", err)
	} else if err != nil {
		return none, err
	}
	// REST shows what a role holds only through a user who has it.
	if err := wish.Fits(u.Held()); err != nil {
		return none, errors.Join(err, a.takeBack(ctx, wish.Agent, old, u))
	}
	return a.ensurePassword(ctx, wish.Agent, u, old == nil)
}

// CheckFree fails if the login for the agent's user is that of a user whom this gateway has not made.
func (a *Admin) CheckFree(ctx context.Context, agent string) error {
	_, err := a.find(ctx, agent)
	return err
}

// find returns the user that was made for the agent, or nil if nobody has its login.
func (a *Admin) find(ctx context.Context, agent string) (*user, error) {
	login := a.Login(agent)
	r, err := readReceipt(a.file("user", agent))
	if err != nil {
		return nil, err
	}
	// The search matches any part of a login, a name or an address.
	reply, err := a.client.ForwardAllPages(ctx, wprest.Get(usersRoute, "context", "edit", "search", login, "_fields", Fields))
	if err == nil && reply.Status != http.StatusOK {
		err = refusal{reply.ErrorCode(), rawjson.String(rawjson.At(reply.Body, "message"))}
	}
	if err != nil {
		return nil, failed("look for the user "+login, err)
	}
	for shown := range rawjson.Elements(reply.Body) {
		switch u := readUser(shown); {
		case !strings.EqualFold(u.login, login):
		case !r.isFor(u):
			return nil, fmt.Errorf("%s has a user %s that this gateway did not make, so it was left alone.\n"+
				"Delete that user in WordPress if nobody needs it, or use an agent of another name", a.url, u.login)
		case r.ID == 0: // The reply to its creation was lost.
			return u, a.keepReceipt(agent, receipt{u.email, u.ID, u.registered})
		default:
			return u, nil
		}
	}
	return nil, nil
}

func (a *Admin) create(ctx context.Context, wish Wish) (*user, error) {
	login := a.Login(wish.Agent)
	r, err := readReceipt(a.file("user", wish.Agent))
	if err != nil {
		return nil, err
	}
	// The address of a user that has been deleted is no secret. That of an unanswered try is kept, since the site may yet act on it.
	if r.Email == "" || r.ID != 0 {
		r = newReceipt()
	}
	if err := a.keepReceipt(wish.Agent, r); err != nil {
		return nil, err
	}
	if err := a.Announce(wish.Agent, "user.create", fmt.Sprintf("Creating the WordPress user %s, with the role %s.", login, wish.Role)); err != nil {
		return nil, err
	}
	shown, err := a.call(ctx, "create the user "+login, creation(login, r.Email, wish.Role))
	if err != nil {
		return nil, err
	}
	u := readUser(shown)
	if u.ID == 0 || u.login != login {
		return nil, fmt.Errorf("the site was asked to create the user %s, and answered with %q; look for a plugin that changes new users", login, u.login)
	}
	return u, a.keepReceipt(wish.Agent, receipt{u.email, u.ID, u.registered})
}

// creation gives the user a login password that nobody is told. Its end is for plugins that demand each kind of character.
func creation(login, email, role string) *wprest.Call {
	params := wprest.Texts("username", login, "email", email, "password", rand.Text()+rand.Text()+"aA1!")
	params["roles"] = rawjson.Encode([]string{role})
	return &wprest.Call{Method: http.MethodPost, Route: usersRoute, Params: params}
}

func (a *Admin) setRoles(ctx context.Context, agent string, u *user, roles []string) (*user, error) {
	if err := a.Announce(agent, "user.set_role", fmt.Sprintf("Giving %s, which this gateway made earlier, the role %s.", u.login, strings.Join(roles, " and "))); err != nil {
		return nil, err
	}
	shown, err := a.call(ctx, "change the role of "+u.login,
		&wprest.Call{Method: http.MethodPost, Route: u.route(), Params: wprest.Params{"roles": rawjson.Encode(roles)}})
	return readUser(shown), err
}

// takeBack makes the user what it was, which is nil for one that has just been created.
func (a *Admin) takeBack(ctx context.Context, agent string, was, is *user) (err error) {
	switch {
	case was == nil:
		if err = a.Announce(agent, "user.delete", fmt.Sprintf("Deleting %s again, since its role does not fit.", is.login)); err == nil {
			_, err = a.call(ctx, "delete the user "+is.login+", who has no application password",
				&wprest.Call{Method: http.MethodDelete, Route: is.route(), Params: wprest.Texts("force", "true", "reassign", "false")})
		}
	case was != is && len(was.Roles) > 0:
		_, err = a.setRoles(ctx, agent, is, was.Roles)
	}
	return err
}

// ensurePassword makes an application password, unless the one that is kept still works.
func (a *Admin) ensurePassword(ctx context.Context, agent string, u *user, isNew bool) (none principal.WordPressUser, err error) {
	path := a.PasswordFile(agent)
	kept, _ := os.ReadFile(path) // One that cannot be read is replaced.
	credential := &config.User{Login: u.login, Password: config.NewSecret(strings.TrimSpace(string(kept)))}
	lacking := isNew || credential.Password.Reveal() == ""
	if !lacking {
		if lacking, err = a.site.Client(credential).Probe(ctx); err != nil && !lacking {
			return none, failed("try the password of "+u.login, err)
		}
	}
	if lacking {
		password, err := a.newPassword(ctx, agent, u)
		if err != nil {
			return none, err
		}
		if err := keep(path, []byte(password)); err != nil {
			return none, err
		}
		credential.Password = config.NewSecret(password)
	}
	account := a.site.Account(credential)
	described, err := account.Map(ctx)
	if err != nil {
		return none, failed("use the site as "+u.login, account.Diagnose(ctx, err))
	}
	return described.User, nil
}

// newPassword first revokes any that an earlier try made and lost.
func (a *Admin) newPassword(ctx context.Context, agent string, u *user) (string, error) {
	route, purpose := u.route()+"/application-passwords", "make an application password for "+u.login
	existing, err := a.call(ctx, purpose, wprest.Get(route))
	if err != nil {
		return "", err
	}
	var lost []string
	for one := range rawjson.Elements(existing) {
		if rawjson.String(rawjson.At(one, "name")) == site.UserAgent {
			lost = append(lost, rawjson.String(rawjson.At(one, "uuid")))
		}
	}
	sentence := "Creating an application password for " + u.login
	if lost != nil {
		sentence += ", in place of one that this gateway has lost"
	}
	if err := a.Announce(agent, "user.password", sentence+"."); err != nil {
		return "", err
	}
	for _, uuid := range lost {
		if _, err := a.call(ctx, purpose, &wprest.Call{Method: http.MethodDelete, Route: route + "/" + uuid}); err != nil {
			return "", err
		}
	}
	made, err := a.call(ctx, purpose, &wprest.Call{Method: http.MethodPost, Route: route, Params: wprest.Texts("name", site.UserAgent)})
	password := rawjson.String(rawjson.At(made, "password"))
	if err == nil && password == "" {
		err = failed(purpose, errors.New("the site's reply has none"))
	}
	return password, err
}

package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/configfile"
	"wp-agent-gateway/internal/operator/ownuser"
	"wp-agent-gateway/internal/operator/starter"
	"wp-agent-gateway/principal"
)

// Admin is the WordPress user who creates agents' users. Its password is kept nowhere.
type Admin struct {
	Login string
	// Password is called once all else has been checked.
	Password func() (string, error)
	// Tell is given a sentence about each change, before it is made.
	Tell func(sentence string)
}

// setup is an action under way that changes a site and the configuration file.
type setup struct {
	*work
	path string
	// cfg is the configuration before the action, without credentials that are not at hand.
	cfg *config.Config
}

// setUp is do for such an action. Only one runs at a time.
func (o *Operator) setUp(ctx context.Context, by Actor, name string, act func(*setup) error) error {
	if o.configPath == "" {
		return errors.New("only a command can change the configuration")
	}
	s := &setup{path: o.configPath}
	// A file with faults is reported before any state is made for it.
	if _, err := config.LoadWithoutCredentials(s.path); err != nil {
		return err
	}
	return o.do(ctx, by, action{name: name, needs: needsNewState, act: func(w *work) error {
		unlock, err := configfile.Lock(s.path)
		if err != nil {
			return err
		}
		defer unlock()
		s.work = w
		if s.cfg, err = config.LoadWithoutCredentials(s.path); err != nil {
			return err
		}
		return act(s)
	}})
}

// signIn returns the site as its administrator, with every change there recorded first.
func (s *setup) signIn(ctx context.Context, site *config.Site, admin Admin) (*ownuser.Admin, error) {
	for name, header := range site.Headers {
		if header.Value.Reveal() == "" {
			return nil, fmt.Errorf(`the value of the header %s of the site %s is not at hand; "gateway check" says why`, name, site.Name)
		}
	}
	password, err := admin.Password()
	if err != nil {
		return nil, err
	}
	wordpress, err := ownuser.SignIn(ctx, s.cfg, site, admin.Login, password)
	if err != nil {
		return nil, err
	}
	wordpress.Announce = func(agent, action, sentence string) error {
		record := agentRecord(agent, site.Name, fmt.Sprintf("%s The administrator is %s.", sentence, admin.Login))
		record.Action = action
		if err := s.recordFirst(record); err != nil {
			return err
		}
		admin.Tell(sentence)
		return nil
	}
	return wordpress, nil
}

func agentRecord(agent, site, detail string) audit.Record {
	return audit.Record{Principal: &audit.Principal{AgentID: agent}, Site: site, Detail: detail}
}

// fromConfig writes a path as the file should name it: relative, if it lies beside the file or below.
func (s *setup) fromConfig(path string) string {
	if dir, err := filepath.Abs(filepath.Dir(s.path)); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// AddSite adds a site without users. Agents that relied on there being only one site are given its name.
// A site that nothing uses yet can be corrected in the same way. It reports false if the file had the site already.
func (o *Operator) AddSite(ctx context.Context, by Actor, name string, connection starter.Connection) (changed bool, err error) {
	err = o.setUp(ctx, by, "site.add", func(s *setup) error {
		e := configfile.Open(s.path)
		if sites := slices.Collect(maps.Keys(s.cfg.Sites)); len(sites) == 1 && sites[0] != name {
			e.FillEach("agents", "site", sites[0])
		}
		connection.WriteTo(e, name)
		// The users' passwords would go to the new address.
		if old := s.cfg.Sites[name]; old != nil && e.Changes() && (len(old.Users) > 0 || hasAgents(s.cfg, name)) {
			return fmt.Errorf("%s has another site named %s; edit it there, or choose another name", s.path, name)
		}
		_, err := e.Apply(func() error { return s.recordFirst(audit.Record{Site: name, Detail: connection.URL}) })
		changed = err == nil && e.Changes()
		return err
	})
	return changed, err
}

func hasAgents(cfg *config.Config, site string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(cfg.Agents)), func(a *config.Agent) bool { return a.Site == site })
}

// InitOwnUsers makes the users of a first configuration, and then writes it. draft comes from the starter's Validate.
// It returns each agent's user.
func InitOwnUsers(ctx context.Context, by Actor, path string, first *starter.Starter, draft *config.Config, admin Admin) (map[string]principal.WordPressUser, error) {
	state, err := starter.State(path)
	if err != nil {
		return nil, err
	}
	draft.State = state
	users := map[string]principal.WordPressUser{}
	return users, (&Operator{configPath: path, firstState: &state}).do(ctx, by, action{name: "init", needs: needsNewState, act: func(w *work) error {
		unlock, err := configfile.Lock(path)
		if err != nil {
			return err
		}
		defer unlock()
		s := &setup{work: w, path: path, cfg: draft}
		wordpress, err := s.signIn(ctx, draft.Sites[starter.SiteName], admin)
		if err != nil {
			return err
		}
		defer wordpress.Close()
		first.OwnUsers = starter.OwnUsers()
		for _, user := range first.OwnUsers {
			if err := wordpress.CheckFree(ctx, user.Agent); err != nil {
				return err
			}
		}
		var records []audit.Record
		for _, user := range first.OwnUsers {
			if users[user.Agent], err = ensureUser(ctx, wordpress, ownuser.Wish{Agent: user.Agent, Role: user.Role}); err != nil {
				return err
			}
			user.Login, user.PasswordFile = wordpress.Login(user.Agent), s.fromConfig(wordpress.PasswordFile(user.Agent))
			records = append(records, agentRecord(user.Agent, starter.SiteName, fmt.Sprintf("It acts as %s, who has the role %s.", user.Login, user.Role)))
		}
		if err := w.recordFirst(records...); err != nil {
			return err
		}
		return first.Write(path, "")
	}})
}

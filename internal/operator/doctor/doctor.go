// Package doctor tests a configuration against its sites, and says what to mend.
//
// It changes nothing on a site and needs no state. A finding may hold a site's
// own text, so whoever prints it must make that safe.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
)

// Level says how much a finding matters.
type Level string

// Only a Fault stops calls. A Note is something unusual that works.
const (
	OK      Level = "ok"
	Note    Level = "note"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// Finding is the result of one check.
type Finding struct {
	Level Level `json:"level"`
	// Check is a fixed name, for scripts.
	Check   string   `json:"check"`
	Site    string   `json:"site,omitzero"`
	User    string   `json:"user,omitzero"`
	Agent   string   `json:"agent,omitzero"`
	Message string   `json:"message"`
	Items   []string `json:"items,omitempty"`
	Remedy  string   `json:"remedy,omitzero"`
}

// Examine runs every check. Observe mode comes last, where it is seen.
func Examine(ctx context.Context, cfg *config.Config) []Finding {
	var findings []Finding
	for _, problem := range cfg.Warnings {
		findings = append(findings, Finding{Level: Warning, Check: "configuration", Message: problem.String()})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Sites)) {
		e := &examination{config: cfg, site: cfg.Sites[name]}
		e.run(ctx)
		findings = append(findings, e.findings...)
	}
	findings = append(findings, examineIssuers(ctx, cfg)...)
	findings = append(findings, examineAssistants(cfg)...)
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if agent := cfg.Agents[name]; agent.Mode == config.Observe {
			findings = append(findings, Finding{
				Level: Warning, Check: "observe_mode", Site: agent.Site, Agent: name,
				Message: "OBSERVE MODE: the agent's ceiling is NOT ENFORCED, so it can do nearly all that its WordPress user can",
				Remedy:  fmt.Sprintf(`Run "gateway suggest %s", then set mode: enforce.`, name),
			})
		}
	}
	return findings
}

// examination is the work on one site.
type examination struct {
	config   *config.Config
	site     *config.Site
	findings []Finding
	// rules and survey are those of the first account that works. The site as a whole is checked through them.
	rules  *ceilingmap.Map
	survey *site.Survey
	// borrowers is set once an agent has been found to borrow its user.
	borrowers bool
}

func (e *examination) add(f Finding) {
	f.Site = e.site.Name
	e.findings = append(e.findings, f)
}

// list adds a finding, unless it has no items.
func (e *examination) list(f Finding) {
	if len(f.Items) > 0 {
		e.add(f)
	}
}

// agents returns the site's agents that keep accepts, by name.
func (e *examination) agents(keep func(*config.Agent) bool) []*config.Agent {
	var agents []*config.Agent
	for _, name := range slices.Sorted(maps.Keys(e.config.Agents)) {
		if agent := e.config.Agents[name]; agent.Site == e.site.Name && keep(agent) {
			agents = append(agents, agent)
		}
	}
	return agents
}

func (e *examination) agentsOf(login string) []*config.Agent {
	return e.agents(func(agent *config.Agent) bool { return agent.User == login })
}

func (e *examination) run(ctx context.Context) {
	wordpress, err := account.NewSite(e.site, e.config.Limits)
	if err != nil {
		e.fail("", err)
		return
	}
	defer wordpress.Close()
	logins := slices.Sorted(maps.Keys(e.site.Users))
	if len(logins) == 0 || len(e.agentsOf("")) > 0 {
		logins = append(logins, "")
	}
	for _, login := range logins {
		client := wordpress.Account(e.site.Users[login])
		if err := e.checkAccount(ctx, client, login); err != nil {
			e.fail(login, client.Diagnose(ctx, err))
		}
	}
	if e.survey != nil {
		e.noteConditions(e.survey)
		e.checkRules(e.rules, e.survey.Index)
		if e.site.SignIn {
			e.checkSignIn(ctx, wordpress)
		}
	}
}

// checkAccount checks the site as one user sees it, or a visitor if login is "".
func (e *examination) checkAccount(ctx context.Context, client *account.Account, login string) error {
	m, err := client.Map(ctx)
	if err != nil {
		return err
	}
	message := "the site answers agents that have no user"
	if login != "" {
		message = fmt.Sprintf("the site accepts the credential, as user %d", m.UserID)
	}
	e.add(Finding{Level: OK, Check: "connection", User: login, Message: message})
	if login != "" {
		e.checkUser(m, login)
	}
	if e.survey == nil {
		e.rules = m
		e.survey, err = client.Survey(ctx, string(m.Root))
	}
	return err
}

func (e *examination) fail(login string, err error) {
	f := Finding{Level: Fault, Check: "connection", User: login, Message: err.Error()}
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		f.Message, f.Remedy = "the site cannot be used: "+fault.Cause, fault.Remedy
	}
	e.add(f)
}

func (e *examination) noteConditions(s *site.Survey) {
	for _, c := range []struct {
		found                  bool
		check, message, remedy string
	}{
		{s.PlainPermalinks, "plain_permalinks", "the site has plain permalinks; agents use /wp-json/ on the gateway all the same", ""},
		{s.Subdirectory != "", "subdirectory", "the site is in the subdirectory " + s.Subdirectory + ", which agents leave out", ""},
		{s.Prefix != "", "rest_prefix", "the site's REST prefix is " + s.Prefix + "; agents use /wp-json/ on the gateway all the same", ""},
		{s.HidesUser, "hidden_user", "the site hides /wp/v2/users/me, so the configured id and capabilities are believed", "Keep them in step with WordPress."},
		{s.MembersOnly, "members_only", "the site is members-only: it shows its REST API to no visitor, so an agent that borrows a user gets no text of a published post that it may not edit",
			`For that text, give the agent a user of its own with "gateway agent provision".`},
		{s.ByteOrderMark, "byte_order_mark", "a byte order mark comes before the site's JSON, and the gateway drops it", "Save the PHP file that starts with one as UTF-8 without it."},
		{s.LosesHeaders, "early_output", "PHP prints something before WordPress can send headers, so the gateway asks for them in the body", "Remove what stands outside <?php in wp-config.php, a plugin or the theme."},
		{s.Compressed, "compression", "the site's replies are compressed, and the gateway unpacks them", ""},
		{s.Blocked != nil, "blocked_methods", fmt.Sprintf("the host blocks %s; the gateway sends those as POST", s.Blocked), ""},
		{s.PageCache, "page_cache", "a page cache ignores Authorization; the gateway never asks for the same URL twice, so it is never answered from it", "Have the cache pass requests that carry Authorization, for the sake of the site's other clients."},
		{s.Unmarked, "unmarked_replies", "the site's headers do not tell a user's reply from a visitor's, so the gateway sends an X-WP-Nonce that makes WordPress refuse a visitor", ""},
	} {
		if c.found {
			e.add(Finding{Level: Note, Check: c.check, Message: c.message, Remedy: c.remedy})
		}
	}
}

// examineIssuers fetches each outside issuer's keys, as the gateway would.
func examineIssuers(ctx context.Context, cfg *config.Config) []Finding {
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(cfg.Issuers)) {
		keys, err := issuer.CountKeys(ctx, cfg.Issuers[name])
		f := Finding{Level: OK, Check: "issuer", Message: fmt.Sprintf("issuer %s publishes keys that can sign tokens: %d", name, keys)}
		if err != nil {
			f.Level, f.Message = Fault, fmt.Sprintf("the keys of issuer %s cannot be fetched: %v", name, err)
			f.Remedy = fmt.Sprintf("Check issuer, jwks_url, ca_file and bearer_token_file under issuers.%s, and that the provider is up.", name)
		} else if keys == 0 {
			f.Level, f.Remedy = Fault, "Have the provider sign with RSA of 2048 to 8192 bits, ECDSA or Ed25519."
		}
		findings = append(findings, f)
	}
	return findings
}

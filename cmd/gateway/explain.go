package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/proxy"
)

func explainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain AGENT METHOD TARGET",
		Short: "Show what the gateway would decide about a request, and why",
		Long: `Show the decision on a request, each capability that it needs, and the rule behind
it. TARGET is a route, a /wp-json/ path or a full URL. The site is only read, and
nothing is recorded. The exit status is 0 only if the request would be allowed.`,
		Example: `  gateway explain reader GET /wp/v2/posts
  gateway explain drafter POST /wp/v2/posts --data '{"title": "Hello", "status": "publish"}'
  gateway explain drafter POST https://example.com/wp-json/wp/v2/posts/42 --data @post.json --json`,
		Args:              takes("AGENT", "METHOD", "TARGET"),
		ValidArgsFunction: a.completeAgent,
	}
	data := cmd.Flags().StringP("data", "d", "", "the request's `BODY`, as JSON or a form; @FILE reads it from a file")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, agent, err := a.loadAgent(config.Load, args[0])
		if err != nil {
			return err
		}
		request, err := typedRequest(cmd.Context(), cfg, agent, args[1], args[2], *data)
		if err != nil {
			return err
		}
		found, err := proxy.Explain(cmd.Context(), cfg, agent.Name, request, proxy.ExplainOptions{})
		if err != nil {
			return err
		}
		shown := newExplanation(agent, found)
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), shown)
		} else {
			err = shown.print(cmd)
		}
		if err == nil && shown.Decision != "allow" {
			return errReported
		}
		return err
	}
	return cmd
}

// explanation is what explain prints.
type explanation struct {
	Decision string          `json:"decision"`
	Reason   string          `json:"reason,omitzero"`
	Message  string          `json:"message,omitzero"`
	Agent    string          `json:"agent"`
	Site     string          `json:"site"`
	User     string          `json:"user,omitzero"`
	Calls    []explainedCall `json:"calls"`
}

type explainedCall struct {
	Method    string `json:"method"`
	Route     string `json:"route"`
	Ability   string `json:"ability_name,omitzero"`
	Write     bool   `json:"write"`
	Dangerous bool   `json:"dangerous"`
	// Observed is the reason for which the call would be refused outside observe mode.
	Observed string          `json:"observed,omitzero"`
	Policy   string          `json:"policy,omitzero"`
	Rules    []string        `json:"rules"`
	Needs    []explainedNeed `json:"needs"`
}

type explainedNeed struct {
	Action string `json:"action"`
	Rule   string `json:"rule"`
	// AnyOf is met by holding all of one of its lists.
	AnyOf [][]explainedCapability `json:"any_of"`
}

type explainedCapability struct {
	Name          string `json:"capability"`
	InCeiling     bool   `json:"ceiling"`
	UserHas       bool   `json:"user"`
	NeedsApproval bool   `json:"needs_approval"`
}

func newExplanation(agent *config.Agent, found *proxy.Explanation) explanation {
	e := explanation{
		Decision: found.Verdict.String(), Reason: string(found.Reason), Message: found.Message,
		Agent: agent.Name, Site: agent.Site, User: agent.User,
	}
	for _, c := range found.Calls {
		r := c.Requirement
		call := explainedCall{
			Method: c.Call.Method, Route: c.Call.Route, Write: r.Write, Dangerous: r.Dangerous,
			Observed: string(c.Decision.Observed), Policy: c.Decision.Policy, Rules: r.Rules,
		}
		if r.Tool != nil {
			call.Ability = r.Tool.Name
		}
		for _, need := range r.Needs {
			call.Needs = append(call.Needs, explainedNeed{need.Action, need.Rule, explainCapabilities(need.AnyOf, found)})
		}
		e.Calls = append(e.Calls, call)
	}
	return e
}

func explainCapabilities(anyOf [][]string, found *proxy.Explanation) [][]explainedCapability {
	explained := make([][]explainedCapability, len(anyOf))
	ceiling := found.Subject.Principal.Ceiling
	for i, list := range anyOf {
		for _, name := range list {
			explained[i] = append(explained[i],
				explainedCapability{name, ceiling.Allows(name), found.Subject.UserCapabilities[name], ceiling.NeedsApproval(name)})
		}
	}
	return explained
}

func (e explanation) print(cmd *cobra.Command) error {
	printf(cmd, "%s", strings.TrimSuffix(e.Decision+": "+e.Reason, ": "))
	if e.Message != "" {
		printf(cmd, "%s", e.Message)
	}
	for _, call := range e.Calls {
		printf(cmd, "")
		printf(cmd, "%s %s by %s as %s", call.Method, call.Route, e.Agent, cmp.Or(e.User, "a visitor"))
		printf(cmd, "writes: %s; dangerous: %s; mapped by: %s", yesNo(call.Write), yesNo(call.Dangerous), cmp.Or(strings.Join(call.Rules, "; "), "no rule"))
		if call.Observed != "" {
			printf(cmd, "Only observe mode lets it through; otherwise: %s", call.Observed)
		}
		if call.Policy != "" {
			printf(cmd, "policy: %s", call.Policy)
		}
		if len(call.Needs) == 0 {
			continue
		}
		t := newTable(cmd.OutOrStdout(), "NEED", "CAPABILITY", "CEILING", "USER", "RULE")
		for _, need := range call.Needs {
			need.addRows(t)
		}
		if err := t.Flush(); err != nil {
			return fmt.Errorf("print the explanation: %w", err)
		}
	}
	return nil
}

func (n explainedNeed) addRows(t table) {
	if len(n.AnyOf) == 0 {
		t.row(n.Action, "(unknown)", "", "", n.Rule)
	}
	lead := n.Action
	for _, list := range n.AnyOf {
		if len(list) == 0 {
			t.row(lead, "(none)", "", "", n.Rule)
		}
		for _, c := range list {
			ceiling := yesNo(c.InCeiling)
			if c.InCeiling && c.NeedsApproval {
				ceiling = "with approval"
			}
			t.row(lead, c.Name, ceiling, yesNo(c.UserHas), n.Rule)
			lead = "  and"
		}
		lead = "  or"
	}
}

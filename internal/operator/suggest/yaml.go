package suggest

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/internal/text"
)

// placeholder stands where the operator must name a capability. No user holds
// it, so a rule that is pasted as it is still refuses.
const placeholder = "CHOOSE_A_CAPABILITY"

// YAML returns the agent's whole entry, and the rules that its site lacks.
func (s *Suggestion) YAML() ([]byte, error) {
	entry, err := s.entry()
	if err != nil {
		return nil, err
	}
	parts := keys{"agents": keys{s.agent.Name: entry}.node()}
	if stubs := s.stubs(); len(stubs) > 0 {
		parts["sites"] = keys{s.agent.Site: stubs.node()}.node()
	}
	body, err := yaml.Dump(parts.node(), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, err
	}
	var out []byte
	for _, line := range s.remarks() {
		out = fmt.Appendf(out, "# %s\n", text.Printable(line))
	}
	return append(out, body...), nil
}

func (s *Suggestion) remarks() []string {
	lines := []string{fmt.Sprintf("The smallest configuration for %s of %s. Its entry replaces the one that you have.", calls(s.calls), s.agent.Name)}
	if len(s.stubs()) > 0 {
		lines = append(lines, "Add the rules under sites to your own, put a capability in place of each "+placeholder+",",
			"and run suggest again to have those granted. Until then these rules refuse.")
	}
	if s.held > 0 {
		lines = append(lines, "Held for a person's approval, which stays so: "+calls(s.held)+".")
	}
	used := s.used()
	unused := slices.Concat(
		slices.DeleteFunc(slices.Clone(s.agent.Grant), func(name string) bool { return used[name] > 0 || name == "read" || s.keepsGrants() }),
		slices.DeleteFunc(slices.Clone(s.agent.Tools.Allow), func(name string) bool { return s.tools[name] > 0 }),
	)
	if len(unused) > 0 {
		lines = append(lines, "Granted now, but never used or not needed, and so dropped: "+strings.Join(unused, ", ")+".")
	}
	if idle := slices.DeleteFunc(slices.Clone(s.agent.GrantWithApproval), func(name string) bool { return used[name] > 0 }); len(idle) > 0 {
		lines = append(lines, "Granted with approval and never used, but kept: "+strings.Join(idle, ", ")+".")
	}
	for _, why := range s.leftOut.names() {
		lines = append(lines, fmt.Sprintf("Left out (%s): %s.", calls(s.leftOut[why]), why))
	}
	return append(lines, s.proposals()...)
}

// proposals names what else could be opted in. They stay comments, because an ability's name is no proof that it only reads.
func (s *Suggestion) proposals() (lines []string) {
	suggested := *s.agent
	suggested.Tools.Allow = s.tools.names()
	for _, group := range OptIns(&suggested, s.rules) {
		lines = append(lines, "  "+group.String())
	}
	if lines == nil {
		return nil
	}
	return append([]string{"Never called, and hidden because they may write. Add to tools.allow those that the agent needs:"}, lines...)
}

// entry is the agent as the operator wrote it, with mode, grant and tools.allow replaced.
func (s *Suggestion) entry() (*yaml.Node, error) {
	source, err := os.ReadFile(s.config.Path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Agents map[string]yaml.Node `yaml:"agents"`
	}
	if err := yaml.Load(source, &file); err != nil {
		return nil, err
	}
	written := file.Agents[s.agent.Name]
	entry, err := keysOf(&written)
	if err != nil {
		return nil, err
	}
	tools, err := keysOf(entry["tools"])
	if err != nil {
		return nil, err
	}
	delete(tools, "allow")
	if len(s.tools) > 0 {
		tools["allow"] = counted(s.tools, word)
	}
	entry["tools"] = tools.node()
	if len(tools) == 0 {
		delete(entry, "tools")
	}
	entry["mode"] = word("enforce")
	if !s.keepsGrants() {
		grant := s.used()
		maps.DeleteFunc(grant, func(name string, _ int) bool { return name == "read" || s.needsApproval(name) })
		entry["grant"] = counted(grant, word)
	}
	return entry.node(), nil
}

func (s *Suggestion) stubs() keys {
	rule := func(fields keys) *yaml.Node {
		fields["requires"] = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{word(placeholder)}}
		node := fields.node()
		node.Style = yaml.FlowStyle
		return node
	}
	stubs := keys{}
	if len(s.routes) > 0 {
		stubs["routes"] = counted(s.routes, func(match string) *yaml.Node { return rule(keys{"match": word(match)}) })
		for _, node := range stubs["routes"].Content {
			if strings.HasPrefix(node.Content[1].Value, "GET ") {
				node.LineComment += "; add write: true if it changes anything"
			}
		}
	}
	for section, names := range map[string]tally{"abilities": s.abilities, "fields": s.fields, "meta": s.meta} {
		rules := keys{}
		for name, n := range names {
			rules[name] = rule(keys{})
			rules[name].LineComment = "# " + calls(n)
		}
		if len(rules) > 0 {
			stubs[section] = rules.node()
		}
	}
	return stubs
}

// keys is a mapping, which is written in order.
type keys map[string]*yaml.Node

func (k keys) node() *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range slices.Sorted(maps.Keys(k)) {
		node.Content = append(node.Content, word(name), k[name])
	}
	return node
}

// keysOf reads a mapping, with what it merges in.
func keysOf(node *yaml.Node) (keys, error) {
	var written map[string]yaml.Node
	if node != nil {
		if err := node.Decode(&written); err != nil {
			return nil, err
		}
	}
	found := keys{}
	for name, value := range written {
		found[name] = standalone(&value)
	}
	return found, nil
}

// standalone copies a node without aliases, whose anchors are elsewhere in the file.
func standalone(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return standalone(node.Alias)
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, standalone(child))
	}
	return copied
}

// word is a string, which the encoder quotes where it would be read as anything else.
func word(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// counted lists a tally's names, each with its count in a comment.
func counted(t tally, item func(name string) *yaml.Node) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, name := range t.names() {
		node := item(name)
		node.LineComment = "# " + calls(t[name])
		list.Content = append(list.Content, node)
	}
	return list
}

func calls(n int) string { return text.Count(n, "call") }

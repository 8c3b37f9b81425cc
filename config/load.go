package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/internal/text/nearest"
)

// Load reads and validates a file. The error lists every fault, one a line.
func Load(path string) (*Config, error) { return load(path, true) }

// LoadWithoutCredentials is Load for a program that inspects the settings, where the
// gateway's credentials may not be at hand. A site's password or header, or a webhook's
// URL or secret, stays empty if its variable is unset or its file cannot be read, and no
// certificate or key is opened. The result is therefore not one to serve with.
func LoadWithoutCredentials(path string) (*Config, error) { return load(path, false) }

func load(path string, needCredentials bool) (*Config, error) {
	d, document, err := open(path)
	if err != nil {
		return nil, err
	}
	d.needCredentials = needCredentials
	c := &Config{Path: path, root: &place{line: document.Line}}
	d.value(document, reflect.ValueOf(c).Elem(), field{}, c.root)
	c.check(d.report)
	if needCredentials {
		c.TLS.checkFiles(d.report, c.root.at("tls"))
		for name, site := range c.Sites {
			site.checkFiles(d.report, c.root.at("sites").at(name))
		}
		for name, issuer := range c.Issuers {
			issuer.checkFiles(d.report, c.root.at("issuers").at(name))
		}
	}
	if err := d.err(); err != nil {
		return nil, err
	}
	c.Warnings = inFileOrder(d.warnings)
	// Only a grant's line is named after this, and the places of many policies are much for the collector to trace.
	for _, agent := range c.root.at("agents").children {
		maps.DeleteFunc(agent.children, func(key string, _ *place) bool { return key != "grant" && key != "grant_with_approval" })
	}
	delete(c.root.children, "sites")
	return c, nil
}

// LoadState reads only the state section, so that a fault or a missing secret in
// another cannot stop anyone from finding the audit log or revoking a token.
func LoadState(path string) (State, error) {
	d, document, err := open(path)
	if err != nil {
		return State{}, err
	}
	var file struct {
		State State `key:"state"`
	}
	root := &place{line: document.Line}
	d.value(stateSection(document), reflect.ValueOf(&file).Elem(), field{}, root)
	file.State.check(d.report, root.at("state"))
	if err := d.err(); err != nil {
		return State{}, err
	}
	return file.State, nil
}

// stateSection drops the other sections. A misspelt "state" stays, to be
// refused: the default directory would be the wrong one to revoke a token in.
func stateSection(document *yaml.Node) *yaml.Node {
	if document.Kind != yaml.MappingNode {
		return document
	}
	sections := keysOf(fieldsOf(reflect.TypeFor[Config]()))
	kept := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(document.Content, 2) {
		if name, _ := nearest.Name(pair[0].Value, sections); name == "state" || isMerge(pair[0]) {
			kept.Content = append(kept.Content, pair...)
		}
	}
	return kept
}

func open(path string) (*decoder, *yaml.Node, error) {
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf(`%s: %w; write one with "gateway init", or name another with --config`, path, err)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: cannot read the configuration: %w", path, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: cannot find its directory: %w", path, err)
	}
	r := &report{file: path}
	document := parse(r, data)
	return &decoder{report: r, dir: dir}, document, r.err()
}

// check applies the rules that a key's type cannot express, and completes the
// settings: names, each agent's site, URLs in one spelling.
func (c *Config) check(r *report) {
	c.checkListeners(r)
	if c.PublicURL != "" {
		if u := baseURL(r, c.root.at("public_url"), c.PublicURL); u != nil {
			c.PublicURL = u.String()
		}
	}
	if c.Admin.URL != "" {
		if u := baseURL(r, c.root.at("admin").at("url"), c.Admin.URL); u != nil {
			c.Admin.URL = u.String()
		}
	}
	for i := range c.Webhooks {
		c.Webhooks[i].check(r, c.root.at("webhooks").item(i))
	}
	c.checkTLS(r)
	c.State.check(r, c.root.at("state"))
	// A reload applies keep within a minute, and 12m, meant as months, would remove nearly all of the log.
	if keep := c.Audit.Keep; keep > 0 && keep < c.Audit.RotateAge {
		r.fail(c.root.at("audit").at("keep"), "is shorter than audit.rotate_age; write days, such as 365d (m is minutes), or lower rotate_age too")
	}
	if len(c.Sites) == 0 {
		r.fail(c.root.at("sites"), "there is no site; add one, with its url")
	}
	for name, site := range c.Sites {
		site.readPacks(r, c.root.at("sites").at(name).at("rule_packs"))
	}
	known := c.knownCapabilities()
	for name, site := range c.Sites {
		site.Name = name
		site.check(r, c.root.at("sites").at(name), known)
	}
	fields := map[string]func() []string{} // by site
	for name, agent := range c.Agents {
		agent.Name = name
		agent.check(r, c.root.at("agents").at(name), c.Sites, known)
		if fields[agent.Site] == nil {
			fields[agent.Site] = sync.OnceValue(c.Sites[agent.Site].fieldNames)
		}
		agent.checkPolicies(r, c.root.at("agents").at(name).at("policies"), fields[agent.Site])
	}
	c.checkIssuers(r, known)
	c.checkOAuth(r)
}

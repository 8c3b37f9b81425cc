package config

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
	for name, agent := range c.Agents {
		agent.Name = name
		agent.check(r, c.root.at("agents").at(name), c.Sites, known)
	}
	c.checkIssuers(r, known)
}

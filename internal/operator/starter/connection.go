package starter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/configfile"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// Connection says how a site is reached.
type Connection struct {
	URL                                   string
	AllowPlainHTTP                        bool
	Origin                                string
	CAFile, ClientCertFile, ClientKeyFile string
	// HeaderFiles are keyed by the header's name.
	HeaderFiles map[string]string
}

// Validate returns a configuration whose one site is reached this way, or its first fault as a FlagError.
func (c Connection) Validate() (*config.Config, error) {
	return (&Starter{Connection: c, Login: "nobody", Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0"}).Validate()
}

// Reach says why the site of cfg, which comes from Validate, does not answer as WordPress. One that turns visitors away does answer.
func Reach(ctx context.Context, cfg *config.Config) error {
	wordpress, err := site.New(cfg.Sites[SiteName], cfg.Limits)
	if err != nil {
		return err
	}
	defer wordpress.Close()
	_, err = wordpress.Client(nil).Ask(ctx, wprest.Get("/wp/v2/statuses"))
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		return fmt.Errorf("%s cannot be used yet: %w. %s", cfg.Sites[SiteName].URL, err, fault.Remedy)
	}
	return err
}

// WriteTo puts the connection under a site of an existing file.
func (c Connection) WriteTo(e *configfile.Edit, name string) {
	for _, setting := range [][2]string{
		{"url", c.URL}, {"origin", c.Origin}, {"ca_file", c.CAFile}, {"client_cert_file", c.ClientCertFile}, {"client_key_file", c.ClientKeyFile},
	} {
		if setting[1] != "" {
			e.Set(configfile.Text(setting[1]), "sites", name, setting[0])
		}
	}
	if c.AllowPlainHTTP {
		e.Set(configfile.Literal("true"), "sites", name, "allow_plain_http")
	}
	for _, header := range slices.Sorted(maps.Keys(c.HeaderFiles)) {
		e.Set(configfile.Text(c.HeaderFiles[header]), "sites", name, "headers", header, "value_file")
	}
}

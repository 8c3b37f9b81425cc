// Package starter probes a site and writes a first configuration for it.
package starter

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/operator/configfile"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
)

//go:embed init.yaml.tmpl
var fileTemplate string

// These are as in the template.
const (
	PasswordVariable = "WP_APP_PASSWORD"
	SiteName         = "wordpress"
	stateDir         = "state"
)

// Starter is what a first configuration is made from.
type Starter struct {
	Connection
	Login               string
	Listen, AdminListen string
	SignIn              bool
	// CanDraft and CanCreateUsers are about Login, and are set by Probe.
	CanDraft, CanCreateUsers bool
	// PasswordFile starts at the configuration, and is empty when the environment has the password.
	PasswordFile string
	// OwnUsers is empty when the agents borrow Login.
	OwnUsers []*OwnUser
}

// OwnUser is the user of one of the first agents. Login and PasswordFile are set once it has been made.
type OwnUser struct{ Agent, Role, Login, PasswordFile string }

// OwnUsers lists the first agents' users, in the order that the template takes them in.
func OwnUsers() []*OwnUser {
	return []*OwnUser{{Agent: "reader", Role: "subscriber"}, {Agent: "drafter", Role: "contributor"}}
}

// State returns the state section of a first configuration at path.
func State(path string) (config.State, error) {
	dir, err := filepath.Abs(filepath.Join(filepath.Dir(path), stateDir))
	return config.State{Dir: dir}, err
}

func (s *Starter) render() ([]byte, error) {
	// Go's escapes are all valid between YAML's double quotes. Only values expand "$".
	file, err := template.New("").Funcs(template.FuncMap{
		"key":   strconv.Quote,
		"value": func(text string) string { return strconv.Quote(strings.ReplaceAll(text, "$", "$$")) },
	}).Parse(fileTemplate)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = file.Execute(&content, s)
	return content.Bytes(), err
}

// FlagError is a fault in what the person gave, worded as that of one of init's flags.
type FlagError string

func (e FlagError) Error() string { return string(e) }

// Validate loads the configuration from a scratch file, and returns its first fault as a FlagError.
func (s *Starter) Validate() (*config.Config, error) {
	draft := *s
	draft.PasswordFile = "password"
	content, err := draft.render()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gateway-init-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	scratch := filepath.Join(dir, "gateway.yaml")
	// The real password is asked for only once the rest is sound.
	if err := errors.Join(os.WriteFile(scratch, content, 0o600), os.WriteFile(filepath.Join(dir, draft.PasswordFile), []byte("none"), 0o600)); err != nil {
		return nil, err
	}
	cfg, err := config.Load(scratch)
	if err == nil {
		return cfg, nil
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	first = regexp.MustCompile("^"+regexp.QuoteMeta(scratch)+`:\d+: `).ReplaceAllString(first, "")
	first = regexp.MustCompile(` \(a relative path starts at .*\)$`).ReplaceAllString(first, "")
	const inSite = "sites." + SiteName
	return nil, FlagError(strings.NewReplacer(
		inSite+".origin:", "--origin:", inSite+".ca_file:", "--ca-file:", inSite+".headers.", "--header-file ", ".value_file:", ":",
		inSite+".client_cert_file:", "--client-cert-file:", inSite+".client_key_file:", "--client-key-file:",
		inSite+": client_cert_file and client_key_file", "--client-cert-file and --client-key-file",
		inSite+".url:", "--url:", inSite+".users", "--user", "agents.reader.user:", "--user:",
		"admin.listen:", "--admin-listen:", "listen:", "--listen:", `set "allow_plain_http: true"`, "pass --allow-plain-http",
	).Replace(first))
}

// Probe tries the password on the site of cfg, which comes from Validate. It learns what the user can do, and returns the user's id.
func (s *Starter) Probe(ctx context.Context, cfg *config.Config, password string) (userID int64, err error) {
	defer func() {
		if fault, ok := errors.AsType[*site.Fault](err); ok {
			err = fmt.Errorf("%s cannot be used: %s.\n%s\nNothing was written", s.URL, fault.Cause, fault.Remedy)
		}
	}()
	wordpress, err := account.NewSite(cfg.Sites[SiteName], cfg.Limits)
	if err != nil {
		return 0, err
	}
	defer wordpress.Close()
	client := wordpress.Account(&config.User{Login: s.Login, Password: config.NewSecret(password)})
	described, err := client.Map(ctx)
	if err != nil {
		return 0, client.Diagnose(ctx, err)
	}
	s.CanDraft, s.CanCreateUsers = described.UserCapabilities["edit_posts"], described.UserCapabilities["create_users"]
	return described.UserID, nil
}

// CertificatePath says where a gateway with the first configuration at path keeps its self-signed certificate.
func CertificatePath(path string) string {
	return certs.SelfSignedPath(filepath.Join(filepath.Dir(path), stateDir))
}

// Write makes the configuration, and the file for a typed password. It leaves neither unless serve would accept them.
func (s *Starter) Write(path, typedPassword string) (err error) {
	if typedPassword != "" {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		name, keepErr := keepPassword(filepath.Join(filepath.Dir(path), stateDir), typedPassword)
		if keepErr != nil {
			return fmt.Errorf("keep the password: %w", keepErr)
		}
		s.PasswordFile = filepath.Join(stateDir, filepath.Base(name))
		defer func() {
			if err != nil {
				os.Remove(name)
			}
		}()
	}
	content, err := s.render()
	if err == nil {
		err = configfile.Create(path, content)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s was not written", err, path)
	}
	return nil
}

// keepPassword picks a new name, since another configuration may share the directory.
func keepPassword(dir, password string) (string, error) {
	if err := state.MakeDir(dir); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "password-*")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(password + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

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
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
)

//go:embed init.yaml.tmpl
var fileTemplate string

// These are as in the template.
const (
	PasswordVariable = "WP_APP_PASSWORD"
	siteName         = "wordpress"
	stateDir         = "state"
)

// Starter is what a first configuration is made from.
type Starter struct {
	URL, Login          string
	Listen, AdminListen string
	AllowPlainHTTP      bool
	CanDraft            bool
	// PasswordFile starts at the configuration, and is empty when the environment has the password.
	PasswordFile string

	Origin                                string
	CAFile, ClientCertFile, ClientKeyFile string
	// HeaderFiles are keyed by the header's name.
	HeaderFiles map[string]string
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
	if err := errors.Join(writeNew(scratch, content), writeNew(filepath.Join(dir, draft.PasswordFile), []byte("none"))); err != nil {
		return nil, err
	}
	cfg, err := config.Load(scratch)
	if err == nil {
		return cfg, nil
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	first = regexp.MustCompile("^"+regexp.QuoteMeta(scratch)+`:\d+: `).ReplaceAllString(first, "")
	first = regexp.MustCompile(` \(a relative path starts at .*\)$`).ReplaceAllString(first, "")
	const inSite = "sites." + siteName
	return nil, FlagError(strings.NewReplacer(
		inSite+".origin:", "--origin:", inSite+".ca_file:", "--ca-file:", inSite+".headers.", "--header-file ", ".value_file:", ":",
		inSite+".client_cert_file:", "--client-cert-file:", inSite+".client_key_file:", "--client-key-file:",
		inSite+": client_cert_file and client_key_file", "--client-cert-file and --client-key-file",
		inSite+".url:", "--url:", inSite+".users", "--user", "agents.reader.user:", "--user:",
		"admin.listen:", "--admin-listen:", "listen:", "--listen:", `set "allow_plain_http: true"`, "pass --allow-plain-http",
	).Replace(first))
}

// Probe tries the password on the site of cfg, which comes from Validate. It sets CanDraft, and returns the user's id.
func (s *Starter) Probe(ctx context.Context, cfg *config.Config, password string) (userID int64, err error) {
	defer func() {
		if fault, ok := errors.AsType[*site.Fault](err); ok {
			err = fmt.Errorf("%s cannot be used: %s.\n%s\nNothing was written", s.URL, fault.Cause, fault.Remedy)
		}
	}()
	wordpress, err := account.NewSite(cfg.Sites[siteName], cfg.Limits)
	if err != nil {
		return 0, err
	}
	defer wordpress.Close()
	client := wordpress.Account(&config.User{Login: s.Login, Password: config.NewSecret(password)})
	described, err := client.Map(ctx)
	if err != nil {
		return 0, client.Diagnose(ctx, err)
	}
	s.CanDraft = described.UserCapabilities["edit_posts"]
	return described.UserID, nil
}

// CertificatePath says where a gateway with the first configuration at path keeps its self-signed certificate.
func CertificatePath(path string) string {
	return certs.SelfSignedPath(filepath.Join(filepath.Dir(path), stateDir))
}

// Write makes the configuration, and the file for a typed password. It leaves neither unless serve would accept them.
func (s *Starter) Write(path, typedPassword string) (err error) {
	var made []string
	defer func() {
		for i := 0; err != nil && i < len(made); i++ {
			os.Remove(made[i])
		}
	}()
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	if typedPassword != "" {
		name, err := keepPassword(filepath.Join(dir, stateDir), typedPassword)
		if err != nil {
			return fmt.Errorf("keep the password: %w", err)
		}
		made, s.PasswordFile = append(made, name), filepath.Join(stateDir, filepath.Base(name))
	}
	content, err := s.render()
	if err != nil {
		return err
	}
	if err := writeNew(path, content); err != nil {
		return err
	}
	made = append(made, path)
	if _, err := config.Load(path); err != nil {
		return fmt.Errorf("%w\nNothing was written", err)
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
	return file.Name(), fill(file, []byte(password+"\n"))
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // it holds no secret, and serve may run as another user
	if err != nil {
		return err
	}
	return fill(file, content)
}

// fill writes a new file whole, or removes it.
func fill(file *os.File, content []byte) error {
	_, err := file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return err
}

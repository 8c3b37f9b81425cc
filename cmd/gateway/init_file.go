package main

import (
	"bytes"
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
	"wp-agent-gateway/internal/state"
)

//go:embed init.yaml.tmpl
var starterTemplate string

// These two are as in the template.
const (
	starterSite     = "wordpress"
	starterStateDir = "state"
)

// starter is what a first configuration is made from.
type starter struct {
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

// takeFiles makes the flags' paths absolute, since the configuration may lie elsewhere.
func (s *starter) takeFiles(headers []string) (err error) {
	s.HeaderFiles = map[string]string{}
	for _, header := range headers {
		// Neither part is quoted: a secret may have been given in place of a file.
		name, path, _ := strings.Cut(header, "=")
		if _, repeated := s.HeaderFiles[name]; repeated || path == "" || strings.Contains(name, ":") {
			return usagef("--header-file: write NAME=FILE, once for each header, and put the value in the file")
		}
		if s.HeaderFiles[name], err = filepath.Abs(path); err != nil {
			return err
		}
	}
	for _, path := range []*string{&s.CAFile, &s.ClientCertFile, &s.ClientKeyFile} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return nil
}

func (s *starter) render() ([]byte, error) {
	// Go's escapes are all valid between YAML's double quotes. Only values expand "$".
	file, err := template.New("").Funcs(template.FuncMap{
		"key":   strconv.Quote,
		"value": func(text string) string { return strconv.Quote(strings.ReplaceAll(text, "$", "$$")) },
	}).Parse(starterTemplate)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = file.Execute(&content, s)
	return content.Bytes(), err
}

// validate loads the configuration from a scratch file, and words its faults as those of init's flags.
func (s *starter) validate() (*config.Config, error) {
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
	const inSite = "sites." + starterSite
	return nil, usagef("%s", strings.NewReplacer(
		inSite+".origin:", "--origin:", inSite+".ca_file:", "--ca-file:", inSite+".headers.", "--header-file ", ".value_file:", ":",
		inSite+".client_cert_file:", "--client-cert-file:", inSite+".client_key_file:", "--client-key-file:",
		inSite+": client_cert_file and client_key_file", "--client-cert-file and --client-key-file",
		inSite+".url:", "--url:", inSite+".users", "--user", "agents.reader.user:", "--user:",
		"admin.listen:", "--admin-listen:", "listen:", "--listen:", `set "allow_plain_http: true"`, "pass --allow-plain-http",
	).Replace(first))
}

// write makes the configuration, and the file for a typed password. It leaves neither unless serve would accept them.
func (s *starter) write(path, typedPassword string) (err error) {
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
		name, err := keepPassword(filepath.Join(dir, starterStateDir), typedPassword)
		if err != nil {
			return fmt.Errorf("keep the password: %w", err)
		}
		made, s.PasswordFile = append(made, name), filepath.Join(starterStateDir, filepath.Base(name))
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

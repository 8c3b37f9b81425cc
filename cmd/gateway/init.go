package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wp-agent-gateway/internal/operator/starter"
)

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init --url URL --user LOGIN",
		Short: "Probe a site and write a first configuration",
		Long: `Probe a site, and write a commented configuration with two agents: reader and
drafter. An existing file is never overwritten.

The user's application password comes from WP_APP_PASSWORD, which the
configuration then refers to. Otherwise it is asked for, or read from standard
input, and kept in the state directory in a file that only you can read.`,
		Example: `  gateway init --url https://example.com --user agent-bot
  gateway init --url https://example.com --user agent-bot < password.txt
  gateway init --url http://wordpress.internal --user agent-bot --allow-plain-http --listen :8443`,
		Args: takes(),
	}
	var s starter.Starter
	cmd.Flags().StringVar(&s.URL, "url", "", "the `URL` of the site's home page")
	cmd.Flags().StringVar(&s.Login, "user", "", "the `LOGIN` of the WordPress user that agents act as")
	cmd.Flags().BoolVar(&s.AllowPlainHTTP, "allow-plain-http", false, "accept an http:// site that is not on this machine")
	cmd.Flags().StringVar(&s.Origin, "origin", "", "the `URL` to connect to in place of the site's public address")
	cmd.Flags().StringVar(&s.CAFile, "ca-file", "", "a PEM `FILE` with the CA of the site's certificate")
	cmd.Flags().StringVar(&s.ClientCertFile, "client-cert-file", "", "a PEM `FILE` with a certificate to show the site")
	cmd.Flags().StringVar(&s.ClientKeyFile, "client-key-file", "", "a PEM `FILE` with that certificate's key")
	headers := cmd.Flags().StringArray("header-file", nil, "a header to send the site, as `NAME=FILE`; the file holds its value")
	cmd.Flags().StringVar(&s.Listen, "listen", "127.0.0.1:8443", "the `ADDRESS` that agents call")
	cmd.Flags().StringVar(&s.AdminListen, "admin-listen", "127.0.0.1:9090", "the `ADDRESS` for metrics and health checks")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s.Login = strings.TrimSpace(s.Login)
		if s.URL == "" || s.Login == "" {
			return usagef("give both --url and --user")
		}
		if strings.Contains(s.Login, ":") {
			return usagef("--user: a login has no colon; give the login alone, and the password in %s or at the prompt", starter.PasswordVariable)
		}
		s.URL = homeURL(s.URL)
		if err := takeFiles(&s, *headers); err != nil {
			return err
		}
		return initialize(cmd, a.configPath, s)
	}
	return cmd
}

func initialize(cmd *cobra.Command, path string, s starter.Starter) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and init never overwrites it; edit it, or name another file with --config", path)
	}
	// The password is sent only to a site that the configuration's own rules accept.
	cfg, err := s.Validate()
	if _, misused := errors.AsType[starter.FlagError](err); misused {
		return usageError{err}
	} else if err != nil {
		return err
	}
	password, typed := os.Getenv(starter.PasswordVariable), ""
	if password == "" {
		if typed, err = askPassword(cmd, s.Login); err != nil {
			return err
		}
		password = typed
	}
	userID, err := s.Probe(cmd.Context(), cfg, password)
	if err != nil {
		return err
	}
	if err := s.Write(path, typed); err != nil {
		return err
	}

	printf(cmd, "%s knows %s as user %d.", s.URL, s.Login, userID)
	if !s.CanDraft {
		notef(cmd, "warning: %s lacks edit_posts, so drafter is granted nothing and can only read", s.Login)
	}
	printf(cmd, "Wrote %s, with the agents reader and drafter.", path)
	if typed == "" {
		printf(cmd, "It reads the password from %s: keep that exported for serve.", starter.PasswordVariable)
	} else {
		printf(cmd, "The password is in %s, which only you can read.", filepath.Join(filepath.Dir(path), s.PasswordFile))
	}
	printNextSteps(cmd, path, s.Listen)
	return nil
}

// sitePart matches what a pasted address has after that of the home page.
var sitePart = regexp.MustCompile(`(/index\.php)?(/(wp-json|wp-admin|wp-login\.php)(/[^?#]*)?)?/*([?#].*)?$`)

func homeURL(pasted string) string {
	scheme, rest, found := strings.Cut(strings.TrimSpace(pasted), "://")
	if !found {
		scheme, rest = "https", scheme
	}
	return scheme + "://" + sitePart.ReplaceAllString(rest, "")
}

// askPassword prompts on a terminal, and otherwise reads a line.
func askPassword(cmd *cobra.Command, login string) (string, error) {
	var line []byte
	var err error
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		notef(cmd, "Type or paste an application password of %s (WordPress: Users, Profile). It will not show.", login)
		fmt.Fprint(cmd.ErrOrStderr(), "Password: ")
		line, err = term.ReadPassword(fd)
		fmt.Fprintln(cmd.ErrOrStderr())
	} else {
		line, _, err = bufio.NewReader(os.Stdin).ReadLine()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("read the password: %w", err)
	}
	// WordPress shows a password in groups and ignores the spaces, of whatever kind they were pasted as.
	password := strings.Join(strings.Fields(strings.TrimPrefix(string(line), "\ufeff")), " ")
	if password == "" {
		return "", fmt.Errorf("no password was given; make an application password in the user's WordPress profile, and set %s or type it in", starter.PasswordVariable)
	}
	return password, nil
}

// takeFiles makes the flags' paths absolute, since the configuration may lie elsewhere.
func takeFiles(s *starter.Starter, headers []string) (err error) {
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

func printNextSteps(cmd *cobra.Command, path, listen string) {
	gateway := shellWord(os.Args[0])
	if cmd.Flags().Changed("config") {
		gateway += " --config " + shellWord(path)
	}
	host, port, _ := net.SplitHostPort(listen) // validated with the rest
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if port == "0" {
		port = "PORT"
	}
	cacert := starter.CertificatePath(path)
	fmt.Fprintf(cmd.OutOrStdout(), `
Next:
  TOKEN=$(%[1]s token issue drafter)
  %[1]s serve &

Then call it as you would call WordPress:
  curl --cacert %s -H "Authorization: Bearer $TOKEN" %s
`, gateway, shellWord(cacert), shellWord("https://"+net.JoinHostPort(host, port)+"/wp-json/wp/v2/posts"))
}

package main

import (
	"bufio"
	"context"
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

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
)

const passwordVariable = "WP_APP_PASSWORD"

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
	var s starter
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
		if s.Login = strings.TrimSpace(s.Login); s.URL == "" || s.Login == "" {
			return usagef("give both --url and --user")
		}
		if strings.Contains(s.Login, ":") {
			return usagef("--user: a login has no colon; give the login alone, and the password in %s or at the prompt", passwordVariable)
		}
		s.URL = homeURL(s.URL)
		if err := s.takeFiles(*headers); err != nil {
			return err
		}
		return initialize(cmd, a.configPath, s)
	}
	return cmd
}

func initialize(cmd *cobra.Command, path string, s starter) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and init never overwrites it; edit it, or name another file with --config", path)
	}
	// The password is sent only to a site that the configuration's own rules accept.
	cfg, err := s.validate()
	if err != nil {
		return err
	}
	password, typed := os.Getenv(passwordVariable), ""
	if password == "" {
		if typed, err = askPassword(cmd, s.Login); err != nil {
			return err
		}
		password = typed
	}
	described, err := probe(cmd.Context(), cfg, &config.User{Login: s.Login, Password: config.NewSecret(password)})
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		return fmt.Errorf("%s cannot be used: %s.\n%s\nNothing was written", s.URL, fault.Cause, fault.Remedy)
	} else if err != nil {
		return err
	}
	s.CanDraft = described.UserCapabilities["edit_posts"]
	if err := s.write(path, typed); err != nil {
		return err
	}

	printf(cmd, "%s knows %s as user %d.", s.URL, s.Login, described.UserID)
	if !s.CanDraft {
		notef(cmd, "warning: %s lacks edit_posts, so drafter is granted nothing and can only read", s.Login)
	}
	printf(cmd, "Wrote %s, with the agents reader and drafter.", path)
	if typed == "" {
		printf(cmd, "It reads the password from %s: keep that exported for serve.", passwordVariable)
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
		return "", fmt.Errorf("no password was given; make an application password in the user's WordPress profile, and set %s or type it in", passwordVariable)
	}
	return password, nil
}

func probe(ctx context.Context, cfg *config.Config, user *config.User) (*ceilingmap.Map, error) {
	wordpress, err := account.NewSite(cfg.Sites[starterSite], cfg.Limits)
	if err != nil {
		return nil, err
	}
	defer wordpress.Close()
	client := wordpress.Account(user)
	described, err := client.Map(ctx)
	if err != nil {
		return nil, client.Diagnose(ctx, err)
	}
	return described, nil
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
	cacert := certs.SelfSignedPath(filepath.Join(filepath.Dir(path), starterStateDir))
	fmt.Fprintf(cmd.OutOrStdout(), `
Next:
  TOKEN=$(%[1]s token issue drafter)
  %[1]s serve &

Then call it as you would call WordPress:
  curl --cacert %s -H "Authorization: Bearer $TOKEN" %s
`, gateway, shellWord(cacert), shellWord("https://"+net.JoinHostPort(host, port)+"/wp-json/wp/v2/posts"))
}

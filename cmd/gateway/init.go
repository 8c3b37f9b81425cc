package main

import (
	"bufio"
	"cmp"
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

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/starter"
)

const signInHelp = "let the site's editors sign in with WordPress, to approve held calls"

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init --url URL --user LOGIN",
		Short: "Probe a site and write a first configuration",
		Long: `Probe a site, and write a commented configuration with two agents: reader and
drafter. An existing file is never overwritten.

With --own-users, LOGIN is an administrator. The agents get the new WordPress users
agent-reader and agent-drafter, and plugins work for them without any rule. The
administrator's password is not kept. Otherwise both agents borrow LOGIN.

The application password comes from WP_APP_PASSWORD, a prompt or standard input.
A borrowed user's stays in that variable, or else is kept in the state directory
in a file that only you can read.`,
		Example: `  gateway init --url https://example.com --user admin --own-users
  gateway init --url https://example.com --user agent-bot < password.txt
  gateway init --url http://wordpress.internal --user agent-bot --allow-plain-http --listen :8443`,
		Args: takes(),
	}
	var s starter.Starter
	finish := connectionFlags(cmd, &s.Connection)
	cmd.Flags().StringVar(&s.Login, "user", "", "the `LOGIN` of the administrator, or of the user that agents are to borrow")
	ownUsers := cmd.Flags().Bool("own-users", false, "create a WordPress user for each agent")
	cmd.Flags().BoolVar(&s.SignIn, "sign-in", false, signInHelp)
	cmd.Flags().StringVar(&s.Listen, "listen", "127.0.0.1:8443", "the `ADDRESS` that agents call")
	cmd.Flags().StringVar(&s.AdminListen, "admin-listen", "127.0.0.1:9090", "the `ADDRESS` for metrics and health checks")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s.Login = strings.TrimSpace(s.Login)
		if s.URL == "" || s.Login == "" {
			return usagef("give both --url and --user")
		}
		if err := cmp.Or(checkLogin("--user", s.Login), finish()); err != nil {
			return err
		}
		return a.initialize(cmd, &s, *ownUsers)
	}
	return cmd
}

// connectionFlags adds the flags that say how a site is reached. Call finish once they have been read.
func connectionFlags(cmd *cobra.Command, c *starter.Connection) (finish func() error) {
	cmd.Flags().StringVar(&c.URL, "url", "", "the `URL` of the site's home page")
	cmd.Flags().BoolVar(&c.AllowPlainHTTP, "allow-plain-http", false, "accept an http:// site that is not on this machine")
	cmd.Flags().StringVar(&c.Origin, "origin", "", "the `URL` to connect to in place of the site's public address")
	cmd.Flags().StringVar(&c.CAFile, "ca-file", "", "a PEM `FILE` with the CA of the site's certificate")
	cmd.Flags().StringVar(&c.ClientCertFile, "client-cert-file", "", "a PEM `FILE` with a certificate to show the site")
	cmd.Flags().StringVar(&c.ClientKeyFile, "client-key-file", "", "a PEM `FILE` with that certificate's key")
	headers := cmd.Flags().StringArray("header-file", nil, "a header to send the site, as `NAME=FILE`; the file holds its value")
	return func() error {
		c.URL = homeURL(c.URL)
		return takeFiles(c, *headers)
	}
}

func checkLogin(flag, login string) error {
	if strings.Contains(login, ":") {
		return usagef("%s: a login has no colon; give the login alone, and the password in %s or at the prompt", flag, starter.PasswordVariable)
	}
	return nil
}

// asUsage makes a fault in a flag's value wrong usage.
func asUsage(err error) error {
	if _, misused := errors.AsType[starter.FlagError](err); misused {
		return usageError{err}
	}
	return err
}

func (a *app) initialize(cmd *cobra.Command, s *starter.Starter, ownUsers bool) error {
	if _, err := os.Lstat(a.configPath); err == nil {
		return fmt.Errorf("%s exists, and init never overwrites it; edit it, or name another file with --config", a.configPath)
	}
	// The password is sent only to a site that the configuration's own rules accept.
	draft, err := s.Validate()
	if err != nil {
		return asUsage(err)
	}
	password, typed := os.Getenv(starter.PasswordVariable), ""
	if password == "" {
		if typed, err = askPassword(cmd, s.Login); err != nil {
			return err
		}
		password = typed
	}
	userID, err := s.Probe(cmd.Context(), draft, password)
	if err != nil {
		return err
	}
	printf(cmd, "%s knows %s as user %d.", s.URL, s.Login, userID)
	answers := bufio.NewScanner(cmd.InOrStdin())
	if !cmd.Flags().Changed("own-users") && s.CanCreateUsers && term.IsTerminal(int(os.Stdin.Fd())) {
		notef(cmd, "With WordPress users of their own, agents can use your plugins without any rule, and the password of %s is not kept.", s.Login)
		ownUsers = offer(cmd, answers, "Create the users agent-reader (subscriber) and agent-drafter (contributor)?", true)
	}
	if !cmd.Flags().Changed("sign-in") && term.IsTerminal(int(os.Stdin.Fd())) {
		notef(cmd, "Editors can approve held calls in a browser, with their own WordPress accounts and no more than their own rights.")
		s.SignIn = offer(cmd, answers, "Let them sign in, at /console on the address that agents call?", false)
	}
	if ownUsers {
		err = a.initOwnUsers(cmd, s, draft, password)
	} else {
		err = a.initBorrowing(cmd, s, typed)
	}
	if err == nil {
		a.printNextSteps(cmd, s)
	}
	return err
}

// offer takes the end of the input for no, since a script that types only the password has agreed to nothing.
func offer(cmd *cobra.Command, answers *bufio.Scanner, question string, byDefault bool) bool {
	choices := "[y/N]"
	if byDefault {
		choices = "[Y/n]"
	}
	for {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s %s ", question, choices)
		if !answers.Scan() {
			notef(cmd, "no")
			return false
		}
		switch strings.ToLower(strings.TrimSpace(answers.Text())) {
		case "":
			return byDefault
		case "y", "yes":
			return true
		case "n", "no":
			return false
		}
	}
}

func (a *app) initOwnUsers(cmd *cobra.Command, s *starter.Starter, draft *config.Config, password string) error {
	users, err := operator.InitOwnUsers(cmd.Context(), actor(), a.configPath, s, draft, operator.Admin{
		Login:    s.Login,
		Password: func() (string, error) { return password, nil },
		Tell:     func(sentence string) { printf(cmd, "%s", sentence) },
	})
	if err != nil {
		return err
	}
	cfg, err := config.Load(a.configPath)
	if err != nil {
		return err
	}
	printf(cmd, "Wrote %s, with the agents reader and drafter. Each has %s.", a.configPath, budgetsOf(cfg.Agents["drafter"]))
	printf(cmd, "Their passwords are in %s/, which only you can read. That of %s was not kept.", filepath.Join(filepath.Dir(a.configPath), "state"), s.Login)
	for _, name := range agentNames(cfg) {
		warnOfUser(cmd, cfg.Agents[name], users[name])
	}
	return nil
}

// initBorrowing keeps the password if it was typed.
func (a *app) initBorrowing(cmd *cobra.Command, s *starter.Starter, typed string) error {
	if err := s.Write(a.configPath, typed); err != nil {
		return err
	}
	if !s.CanDraft {
		notef(cmd, "warning: %s lacks edit_posts, so drafter is granted nothing and can only read", s.Login)
	}
	printf(cmd, "Wrote %s, with the agents reader and drafter.", a.configPath)
	if typed == "" {
		printf(cmd, "It reads the password from %s: keep that exported for serve.", starter.PasswordVariable)
	} else {
		printf(cmd, "The password is in %s, which only you can read.", filepath.Join(filepath.Dir(a.configPath), s.PasswordFile))
	}
	if s.CanDraft {
		printf(cmd, `Both agents borrow %s, so plugins need rules. "gateway agent list" says how to end that.`, s.Login)
	}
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
func takeFiles(s *starter.Connection, headers []string) (err error) {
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

// program is how a command that is to be pasted begins.
func (a *app) program(cmd *cobra.Command) string {
	if cmd.Flags().Changed("config") {
		return shellWord(os.Args[0]) + " --config " + shellWord(a.configPath)
	}
	return shellWord(os.Args[0])
}

func (a *app) printNextSteps(cmd *cobra.Command, s *starter.Starter) {
	host, port, _ := net.SplitHostPort(s.Listen) // validated with the rest
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if port == "0" {
		port = "PORT"
	}
	cacert := starter.CertificatePath(a.configPath)
	fmt.Fprintf(cmd.OutOrStdout(), `
Next:
  TOKEN=$(%[1]s token issue drafter)
  %[1]s serve &

Then call it as you would call WordPress:
  curl --cacert %s -H "Authorization: Bearer $TOKEN" %s
`, a.program(cmd), shellWord(cacert), shellWord("https://"+net.JoinHostPort(host, port)+"/wp-json/wp/v2/posts"))
	if s.SignIn {
		printf(cmd, "People sign in at https://%s%s.", net.JoinHostPort(host, port), config.ConsolePath)
	}
}

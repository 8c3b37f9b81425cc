package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// contender is a server under test.
type contender struct {
	*wptest.Process
	name, url string
	tokens    []string
	upstream  *upstream
	// The rest is a gateway's alone.
	user                    user
	config, stateDir, admin string
	log                     *auditLog
}

func (c *contender) isGateway() bool { return c.log != nil }

func (c *contender) endpoint() endpoint { return endpoint{c.url, "Bearer " + c.tokens[0]} }

// settings are what files/gateway.yaml leaves open. A gateway has at least one agent and one token.
type settings struct {
	// Site is the user's upstream, unless it is set.
	Site                    string
	Agents, Rules, Policies int
	user                    user
	// Counted keeps the calls that the gateway makes in the background out of a count.
	Counted bool
	// Bounds gives the gateway the agents of a trial.
	Bounds    bool
	smallDisk bool
	tokens    int
	name      string
}

func (b *bench) startGateway(ctx context.Context, s settings) (*contender, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.dir, "gateway-")
	if err != nil {
		return nil, err
	}
	g := &contender{name: cmp.Or(s.name, "gateway"), url: "https://" + address, upstream: b.upstreams[s.user], user: s.user}
	s.Site = cmp.Or(s.Site, g.upstream.url())
	if g.admin, err = freeAddress(); err != nil {
		return nil, err
	}
	g.config, err = render(dir, "gateway.yaml", map[string]any{
		"Address": address, "Admin": g.admin, "Cert": b.cert, "Key": b.key, "User": s.user.on(b.site), "Own": s.user == own, "Settings": s,
	})
	if err != nil {
		return nil, err
	}
	if err := g.issueTokens(ctx, max(s.tokens, 1), max(s.Agents, 1)); err != nil {
		return nil, err
	}
	command := []string{b.binary, "serve", "--config", g.config}
	if s.smallDisk {
		command = append(onSmallDisk(g.stateDir), command...)
	}
	if b.profiles != "" {
		g.Process, err = b.serve(ctx, address, b.profiling(g.name), os.Args[0], "gateway", g.config)
	} else {
		g.Process, err = b.serve(ctx, address, nil, command[0], command[1:]...)
	}
	return g, err
}

func (c *contender) issueTokens(ctx context.Context, tokens, agents int) (err error) {
	settings, err := config.LoadState(c.config)
	if err != nil {
		return err
	}
	s, err := state.Open(ctx, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	c.stateDir = s.Dir
	c.log = &auditLog{dir: s.AuditDir, read: map[string]int64{}}
	for i := range tokens {
		signed, _, err := s.Tokens.Issue(ctx, authn.Request{Agent: fmt.Sprint("agent-", i%agents), TTL: 24 * time.Hour})
		if err != nil {
			return err
		}
		c.tokens = append(c.tokens, signed)
	}
	return nil
}

// auditLog counts a gateway's records as they reach its files.
type auditLog struct {
	dir     string
	read    map[string]int64 // bytes, by file
	records int
}

// expect waits until the log has grown by a record for each of so many calls.
func (l *auditLog) expect(ctx context.Context, calls int) error {
	want := l.records + calls
	return testkit.Await(ctx, fmt.Sprintf("the audit log to hold %d records", want), func() (bool, error) {
		paths, err := filepath.Glob(filepath.Join(l.dir, "*.jsonl"))
		for _, path := range paths {
			err = errors.Join(err, l.readOn(path))
		}
		return l.records >= want, err
	})
}

func (l *auditLog) readOn(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	n, err := io.Copy(l, io.NewSectionReader(file, l.read[path], 1<<62))
	l.read[path] += n
	return err
}

func (l *auditLog) Write(p []byte) (int, error) {
	l.records += bytes.Count(p, []byte("\n"))
	return len(p), nil
}

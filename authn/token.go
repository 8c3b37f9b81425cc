package authn

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"wp-agent-gateway/internal/state/store"
)

// Token is the record of an issued token. It does not hold the signed token, which is never kept.
type Token struct {
	ID    string
	Agent string
	Label string
	// KeyID names the key that signed it. No other key's signature is accepted for it.
	KeyID string
	// Only narrows the agent's ceiling. Nil does not narrow it; any other value does, even an empty one.
	Only      []string
	IssuedAt  time.Time
	ExpiresAt time.Time
	// RevokedAt is zero until the token is revoked.
	RevokedAt time.Time
	// Claims is the JSON payload of a token that an outside issuer made, and "" for this installation's own.
	Claims string
	// Connection is nil unless a person made the token, by connecting a client. It must not be changed.
	Connection *Connection
}

// Request describes a token to issue.
type Request struct {
	Agent string
	// TTL is at least a second: every token expires.
	TTL time.Duration
	// Only is as in Token.
	Only []string
	// Label is a one-line note for the operator. It is not part of the signed token.
	Label string
}

// FromRow returns the token that a row of the store describes.
func FromRow(row store.Token) Token {
	return Token{
		ID: row.ID, Agent: row.Agent, Label: row.Label, KeyID: row.KeyID, Only: row.Only,
		IssuedAt: row.IssuedAt, ExpiresAt: row.ExpiresAt, RevokedAt: row.RevokedAt, Connection: connectionOf(row.Connection),
	}
}

const (
	maxLabelLength = 200
	// idPrefix makes an id easy to recognise, and keeps it from looking like a flag.
	idPrefix       = "tok_"
	idRandomLength = 16
)

// Issue records a new token and returns its signed form, which cannot be had again.
func (a *Authority) Issue(ctx context.Context, req Request) (signed string, token Token, err error) {
	if err := req.validate(); err != nil {
		return "", Token{}, err
	}
	err = a.withSigningKey(ctx, func(key Key) (err error) {
		signed, token, err = a.issue(ctx, req, key)
		return err
	})
	return signed, token, err
}

// withSigningKey calls use with the key that signs, and once more if that was replaced meanwhile.
func (a *Authority) withSigningKey(ctx context.Context, use func(Key) error) error {
	try := func() error {
		keys, err := a.keys.read(ctx)
		if err != nil {
			return err
		}
		return use(keys[len(keys)-1])
	}
	if err := try(); !errors.Is(err, store.ErrKeyRetired) {
		return err
	}
	return try()
}

func newID() string { return idPrefix + strings.ToLower(rand.Text()[:idRandomLength]) }

func (a *Authority) issue(ctx context.Context, req Request, key Key) (signed string, token Token, err error) {
	now := a.timestamp()
	row := store.Token{
		ID:        newID(),
		Agent:     req.Agent,
		Label:     req.Label,
		KeyID:     key.ID,
		Only:      slices.Clone(req.Only),
		IssuedAt:  now,
		ExpiresAt: now.Add(req.TTL).Truncate(time.Millisecond),
	}
	token = FromRow(row)
	signed, err = a.claimsOf(token).sign(key)
	if err != nil {
		return "", Token{}, fmt.Errorf("sign the token: %w", err)
	}
	if len(signed) > maxTokenBytes {
		return "", Token{}, fmt.Errorf("the token would be %d bytes long, over the limit of %d: narrow it to fewer capabilities",
			len(signed), maxTokenBytes)
	}
	if err := a.store.AddToken(ctx, row); err != nil {
		return "", Token{}, err
	}
	return signed, token, nil
}

func (r Request) validate() error {
	switch {
	case !isName(r.Agent):
		return errors.New("a token needs the name of an agent")
	case r.TTL < time.Second:
		return fmt.Errorf("a token must last at least a second, not %s", r.TTL)
	case !isOneLine(r.Label) || utf8.RuneCountInString(r.Label) > maxLabelLength:
		return fmt.Errorf("a label must be one line of at most %d characters, without tabs or other control characters", maxLabelLength)
	}
	for _, capability := range r.Only {
		if !isName(capability) {
			return fmt.Errorf("cannot narrow a token to %q: give the name of a capability, such as edit_posts", capability)
		}
	}
	return nil
}

func isName(s string) bool { return s != "" && isOneLine(s) }

func isOneLine(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
	})
}

package issuer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
)

const (
	errAudience Refusal = "the token's audience is not one that is configured for its issuer"
	errTimes    Refusal = `the token needs an "exp", and that, "iat" and "nbf" must be times in seconds`
	errBound    Refusal = `the token is bound to a key ("cnf"), and the gateway takes only bearer tokens`
	errScopes   Refusal = "the token's scopes are neither text nor a list of texts"
	errNoRule   Refusal = "no rule of its issuer maps the token to an agent"

	// lastSecond ends the year 9999, the last that JSON's times can be written with.
	lastSecond = 253402300799
)

// claims is a token's payload.
type claims struct {
	jwt.MapClaims
	payload string
}

func readClaims(payload string) (*claims, error) {
	c := &claims{payload: payload}
	decoder := json.NewDecoder(strings.NewReader(payload))
	decoder.UseNumber() // as floats, two long ids could be equal
	// IsValid refuses a claim that is given twice.
	if !jsontext.Value(payload).IsValid() || decoder.Decode(&c.MapClaims) != nil {
		return nil, errUnknownIssuer
	}
	return c, nil
}

func (c *claims) issuer() string {
	iss, _ := c.GetIssuer()
	return iss
}

// timesAreSound looks at the numbers as they were written, since a huge one wraps around to the past as a time.
func (c *claims) timesAreSound() bool {
	for _, name := range []string{"exp", "iat", "nbf"} {
		value, present := c.MapClaims[name]
		number, _ := value.(json.Number)
		if seconds, err := number.Float64(); present && (err != nil || seconds < 0 || seconds > lastSecond) {
			return false
		}
	}
	return true
}

// validFrom is the later of iat and nbf, which timesAreSound must have checked.
func (c *claims) validFrom() (from time.Time) {
	for _, get := range []func() (*jwt.NumericDate, error){c.GetIssuedAt, c.GetNotBefore} {
		if at, _ := get(); at != nil && at.After(from) {
			from = at.Time
		}
	}
	return from
}

// token applies an issuer's settings to the claims. It does not look at the clock.
func (c *claims) token(issuer *config.Issuer, id string) (*authn.Token, error) {
	audience, _ := c.GetAudience()
	if !slices.ContainsFunc(audience, func(aud string) bool { return slices.Contains(issuer.Audience, aud) }) {
		return nil, errAudience
	}
	expires, _ := c.GetExpirationTime()
	issued, _ := c.GetIssuedAt()
	if expires == nil || !c.timesAreSound() {
		return nil, errTimes
	}
	if _, bound := c.MapClaims["cnf"]; bound {
		return nil, errBound
	}
	at := slices.IndexFunc(issuer.Agents, c.match)
	if at < 0 {
		return nil, errNoRule
	}
	only, err := c.narrowing(issuer, issuer.Agents[at])
	if err != nil {
		return nil, err
	}
	subject, _ := c.GetSubject()
	token := &authn.Token{
		ID: id, Agent: issuer.Agents[at].Agent, Label: fmt.Sprintf("%s/%.256s", issuer.Name, subject),
		Only: only, ExpiresAt: expires.Time, Claims: c.payload,
	}
	if issued != nil {
		token.IssuedAt = issued.Time
	}
	return token, nil
}

func (c *claims) match(rule config.IssuerRule) bool {
	for name, want := range rule.Claims {
		if values, _ := c.texts(name); !slices.Contains(values, want) {
			return false
		}
	}
	return len(rule.Claims) > 0
}

// narrowing is the token's Only: what both its rule and its scopes leave. It is sorted,
// so that a call is known again under a new token that lists its scopes in another order.
func (c *claims) narrowing(issuer *config.Issuer, rule config.IssuerRule) ([]string, error) {
	only, scoped := []string{}, issuer.RequireScopes
	for _, name := range scopeClaims() {
		scopes, ok := c.texts(name)
		if !ok {
			return nil, errScopes
		}
		for _, scope := range scopes {
			capability, ours := strings.CutPrefix(scope, issuer.ScopePrefix)
			scoped = scoped || ours
			if ours && (rule.Only == nil || slices.Contains(rule.Only, capability)) {
				only = append(only, capability)
			}
		}
	}
	if !scoped {
		only = slices.Clone(rule.Only)
	}
	slices.Sort(only)
	return slices.Compact(only), nil
}

// scopeClaims are RFC 9068's name, and the one that some providers use in its place.
func scopeClaims() []string { return []string{"scope", "scp"} }

// texts returns a claim as the texts that it matches: its own, a list's entries, or each scope.
// It reports false if part of the claim has no text.
func (c *claims) texts(name string) (texts []string, ok bool) {
	value := c.find(name)
	values, isList := value.([]any)
	if !isList && value != nil {
		values = []any{value}
	}
	ok = true
	for _, value := range values {
		switch value.(type) {
		case string, json.Number, bool:
			texts = append(texts, fmt.Sprint(value))
		default:
			ok = false
		}
	}
	if slices.Contains(scopeClaims(), name) {
		texts = strings.FieldsFunc(strings.Join(texts, " "), func(r rune) bool { return r == ' ' })
	}
	return texts, ok
}

// find takes a claim's name, or a JSON Pointer through objects.
func (c *claims) find(name string) any {
	if !strings.HasPrefix(name, "/") {
		return c.MapClaims[name]
	}
	var value any = map[string]any(c.MapClaims)
	for step := range jsontext.Pointer(name).Tokens() {
		object, _ := value.(map[string]any)
		value = object[step]
	}
	return value
}

package authn_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/test/testkit"
)

// forgery is a genuine token taken apart, to be changed and signed again.
type forgery struct {
	header map[string]any
	claims jwt.MapClaims
	method jwt.SigningMethod
	key    any
}

func forge(t *testing.T, in *installation, genuine string, change func(*forgery)) string {
	t.Helper()
	f := forgery{claims: jwt.MapClaims{}, method: jwt.SigningMethodEdDSA, key: in.keys[0].Private}
	parsed, _, err := jwt.NewParser().ParseUnverified(genuine, f.claims)
	testkit.Must(t, err)
	f.header = parsed.Header
	change(&f)
	f.header["alg"] = f.method.Alg()
	signed, err := (&jwt.Token{Header: f.header, Claims: f.claims, Method: f.method}).SignedString(f.key)
	testkit.Must(t, err)
	return signed
}

func TestForgedTokensAreInvalid(t *testing.T) {
	in := newInstallation(t)
	p := in.open(t)
	genuine, _ := p.issue(t, "writer")
	p.expect(t, genuine, nil)
	p.expect(t, forge(t, in, genuine, func(*forgery) {}), nil) // so each row fails for its own change

	public := in.keys[0].Private.Public().(ed25519.PublicKey)
	rows := map[string]func(*forgery){
		"alg none":                  func(f *forgery) { f.method, f.key = jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType },
		"HS256 with the public key": func(f *forgery) { f.method, f.key = jwt.SigningMethodHS256, []byte(public) },
		"a foreign key":             func(f *forgery) { f.key = newKey(t, "k1").Private },
		"no kid":                    func(f *forgery) { delete(f.header, "kid") },
		"an unknown kid":            func(f *forgery) { f.header["kid"] = "k2" },
		"a kid that is a number":    func(f *forgery) { f.header["kid"] = 1 },
		"another issuer":            func(f *forgery) { f.claims["iss"] = "elsewhere" },
		"a newer format":            func(f *forgery) { f.claims["ver"] = 3 },
		"an access token's format":  func(f *forgery) { f.claims["ver"] = 2 },
		"another audience":          func(f *forgery) { f.claims["aud"] = "other" },
		"an id the store lacks":     func(f *forgery) { f.claims["jti"] = "tok_unknown" },
		"not the record's agent":    func(f *forgery) { f.claims["sub"] = "admin" },
		"narrower than the record":  func(f *forgery) { f.claims["only"] = []string{} },
		"shorter than the record":   func(f *forgery) { f.claims["exp"] = in.now().Unix() + 60 },
		"not yet valid":             func(f *forgery) { f.claims["nbf"] = in.now().Unix() + 60 },
		"oversized":                 func(f *forgery) { f.claims["padding"] = strings.Repeat("x", 4096) },
	}
	for _, claim := range []string{"iss", "aud", "sub", "jti", "iat", "exp"} {
		rows["no "+claim] = func(f *forgery) { delete(f.claims, claim) }
	}
	for name, change := range rows {
		t.Run(name, func(t *testing.T) { p.expect(t, forge(t, in, genuine, change), authn.ErrInvalid) })
	}
}

func TestAnotherInstallationsTokenIsInvalid(t *testing.T) {
	signed, _ := newInstallation(t).open(t).issue(t, "writer")
	newInstallation(t).open(t).expect(t, signed, authn.ErrInvalid)
}

func TestATokenThatARestoredDatabaseLacksIsInvalid(t *testing.T) {
	in := newInstallation(t)
	signed, _ := in.open(t).issue(t, "writer")
	in.dir = t.TempDir()
	in.open(t).expect(t, signed, authn.ErrInvalid)
}

func TestANewKeySignsAndVerifiesAtOnceAndAnOldOneSpeaksOnlyForItsOwnTokens(t *testing.T) {
	in := newInstallation(t)
	one, other := in.open(t), in.open(t)
	old, _ := one.issue(t, "writer")
	in.keys = append(in.keys, newKey(t, "k2"))
	fresh, token := one.issue(t, "writer")
	if token.KeyID != "k2" {
		t.Errorf("signed with %s", token.KeyID)
	}
	other.expect(t, fresh, nil)
	other.expect(t, old, nil)
	other.expect(t, forge(t, in, fresh, func(f *forgery) { f.header["kid"] = "k1" }), authn.ErrInvalid)
}

func TestTokensThatNameAnUnknownKeyShareTheirLooksAtTheStore(t *testing.T) {
	in := newInstallation(t)
	p := in.open(t)
	signed, _ := p.issue(t, "writer")
	unknown := forge(t, in, signed, func(f *forgery) { f.header["kid"] = "k9" })
	before := p.store.reads.Load()
	var callers sync.WaitGroup
	for range 500 {
		callers.Go(func() {
			if _, err := p.Verify(t.Context(), unknown); !errors.Is(err, authn.ErrInvalid) {
				t.Error(err)
			}
		})
	}
	if callers.Wait(); p.store.reads.Load()-before > 100 {
		t.Errorf("500 tokens cost %d reads", p.store.reads.Load()-before)
	}
	p.store.broken.Store(true)
	p.expect(t, unknown, authn.ErrUnavailable)
}

func TestACachedTokenExpiresOnTime(t *testing.T) {
	in := newInstallation(t)
	p := in.open(t)
	signed, _, err := p.Issue(t.Context(), authn.Request{Agent: "writer", TTL: 2 * time.Second})
	testkit.Must(t, err)
	p.expect(t, signed, nil)
	in.advance(2*time.Second - time.Millisecond)
	p.expect(t, signed, nil)
	in.open(t).expect(t, signed, nil)
	in.advance(time.Millisecond)
	p.expect(t, signed, authn.ErrExpired)
	in.advance(time.Hour)
	in.open(t).expect(t, signed, authn.ErrExpired)
}

func TestATokenHasOneSpellingSoRevocationCannotBeDodged(t *testing.T) {
	p := newInstallation(t).open(t)
	signed, token := p.issue(t, "writer")
	last := len(signed) - 1
	spellings := map[string]string{
		"unused bits set":  signed[:last] + string(signed[last]+1),
		"padding":          signed + "==",
		"a line break":     signed[:last-5] + "\r\n" + signed[last-5:],
		"a trailing dot":   signed + ".",
		"a trailing space": signed + " ",
		"S plus the order": withLargerScalar(t, signed),
	}
	expectAllInvalid := func(when string) {
		for name, spelling := range spellings {
			t.Run(when+" with "+name, func(t *testing.T) { p.expect(t, spelling, authn.ErrInvalid) })
		}
	}
	p.expect(t, signed, nil)
	expectAllInvalid("live")
	_, err := p.Revoke(t.Context(), token.ID)
	testkit.Must(t, err)
	p.expect(t, signed, authn.ErrRevoked)
	expectAllInvalid("revoked")
}

// withLargerScalar adds the group's order to the signature's second half, which a lax Ed25519 accepts.
func withLargerScalar(t *testing.T, signed string) string {
	dot := strings.LastIndex(signed, ".") + 1
	signature, err := base64.RawURLEncoding.DecodeString(signed[dot:])
	testkit.Must(t, err)
	order, _ := new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	scalar := signature[32:]
	slices.Reverse(scalar)
	order.Add(order, new(big.Int).SetBytes(scalar)).FillBytes(scalar)
	slices.Reverse(scalar)
	return signed[:dot] + base64.RawURLEncoding.EncodeToString(signature)
}

func TestWarmTokensAndJunkCostNoQuery(t *testing.T) {
	in := newInstallation(t)
	signed, _ := in.open(t).issue(t, "writer")
	p := in.open(t)
	p.expect(t, signed, nil)
	foreign := forge(t, in, signed, func(f *forgery) { f.key = newKey(t, "k1").Private })
	before := p.store.reads.Load()
	p.expect(t, signed, nil)
	for _, junk := range []string{"", "a.b.c", foreign} {
		p.expect(t, junk, authn.ErrInvalid)
	}
	if reads := p.store.reads.Load() - before; reads != 0 {
		t.Errorf("the store was read %d times", reads)
	}
}

func TestACallerCannotWidenACachedToken(t *testing.T) {
	p := newInstallation(t).open(t)
	signed, _, err := p.Issue(t.Context(), authn.Request{Agent: "writer", TTL: time.Hour, Only: []string{"edit_posts"}})
	testkit.Must(t, err)
	for range 3 {
		token, err := p.Verify(t.Context(), signed)
		testkit.Must(t, err)
		if token.Agent != "writer" || token.Only[0] != "edit_posts" {
			t.Fatalf("token = %+v", token)
		}
		token.Agent, token.Only[0] = "admin", "manage_options"
	}
}

func BenchmarkVerifyWarm(b *testing.B) {
	in := newInstallation(b)
	signed, _ := in.open(b).issue(b, "writer")
	p := in.open(b)
	p.expect(b, signed, nil)
	ctx := b.Context()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := p.Verify(ctx, signed); err != nil {
			b.Fatal(err)
		}
	}
}

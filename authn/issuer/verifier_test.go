package issuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"wp-agent-gateway/config"
)

func (b *bench) want(t *testing.T, what, signed string, want error) {
	t.Helper()
	if _, err := b.Verify(t.Context(), signed); !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func TestOnlyASoundTokenOfItsOwnIssuerPasses(t *testing.T) {
	a, other := newSigner("k"), newSigner("k")
	rs := signer{"rsa", jwt.SigningMethodRS256, must(rsa.GenerateKey(rand.Reader, 2048))}
	es := signer{"ec", jwt.SigningMethodES256, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	b := newBench(t, map[string][]signer{"a": {a, rs, es}, "b": {other}})
	encode := base64.RawURLEncoding.EncodeToString
	raw := func(payload string) string {
		content := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(payload))
		return content + "." + encode(must(a.method.Sign(content, a.private)))
	}
	good, now := jwt.MapClaims{"iss": "a", "aud": "gateway", "sub": "job", "exp": 4e9}, time.Now().Unix()
	for _, row := range []struct {
		name, signed string
		want         error
	}{
		{"the gateway's own", "own", nil},
		{"Ed25519", a.sign(nil, nil), nil},
		{"RSA", rs.sign(nil, fields{"typ": "application/at+JWT"}), nil},
		{"RSA-PSS", signer{"rsa", jwt.SigningMethodPS256, rs.private}.sign(nil, nil), nil},
		{"ECDSA without a kid", es.sign(nil, fields{"kid": nil}), nil},
		{"one audience of several", a.sign(fields{"aud": []string{"x", "gateway"}}, nil), nil},
		{"the other issuer's", other.sign(fields{"iss": "b"}, nil), nil},
		{"only what is required", raw(`{"iss":"a","aud":"gateway","sub":"job","exp":4e9}`), nil},
		{"signed by the other issuer", other.sign(nil, nil), errSignature},
		{"with its own key in the header", other.sign(nil, fields{"jwk": other.jwk(nil)}), errSignature},
		{"the kid of another kind of key", a.sign(nil, fields{"kid": "rsa"}), errSignature},
		{"unsigned", must(jwt.NewWithClaims(jwt.SigningMethodNone, good).SignedString(jwt.UnsafeAllowNoneSignatureType)), errAlgorithm},
		{"HMAC", must(jwt.NewWithClaims(jwt.SigningMethodHS256, good).SignedString([]byte(a.jwk(nil)))), errAlgorithm},
		{"a logout token", a.sign(nil, fields{"typ": "logout+jwt"}), errKind},
		{"a critical header", a.sign(nil, fields{"crit": []string{"b64"}}), errKind},
		{"unknown issuer", a.sign(fields{"iss": "a/"}, nil), errUnknownIssuer},
		{"no issuer", a.sign(fields{"iss": nil}, nil), errUnknownIssuer},
		{"a claim twice", raw(`{"iss":"a","aud":"gateway","sub":"x","sub":"job","exp":4e9}`), errUnknownIssuer},
		{"no claims", raw("null"), errUnknownIssuer},
		{"no JWT", "a.b.c", errUnknownIssuer},
		{"too long", a.sign(fields{"x": strings.Repeat("x", maxTokenBytes)}, nil), errTooLong},
		{"no audience", a.sign(fields{"aud": nil}, nil), errAudience},
		{"another audience", a.sign(fields{"aud": "gateway2"}, nil), errAudience},
		{"no expiry", a.sign(fields{"exp": nil}, nil), errTimes},
		{"expiry as text", a.sign(fields{"exp": "4000000000"}, nil), errTimes},
		{"expiry in milliseconds", a.sign(fields{"exp": now * 1000}, nil), errTimes},
		{"expired", a.sign(fields{"exp": now}, nil), errExpired},
		{"not yet valid", a.sign(fields{"nbf": now + 3600}, nil), errEarly},
		{"not yet issued", a.sign(fields{"iat": now + 3600}, nil), errEarly},
		{"valid from a time that overflows", a.sign(fields{"nbf": 1e19}, nil), errTimes},
		{"issued at a time that overflows", a.sign(fields{"iat": 9.223372e18}, nil), errTimes},
		{"a typ that is no text", a.sign(nil, fields{"typ": []string{"logout+jwt"}}), errKind},
		{"a line break, which base64 ignores", a.sign(nil, nil) + "\r\n", errUnknownIssuer},
		{"bound to a key", a.sign(fields{"cnf": fields{"jkt": "x"}}, nil), errBound},
		{"unreadable scopes", a.sign(fields{"scope": fields{}}, nil), errScopes},
		{"no rule", a.sign(fields{"sub": "Job"}, nil), errNoRule},
	} {
		b.want(t, row.name, row.signed, row.want)
	}
}

func TestARuleMatchesEveryClaimExactly(t *testing.T) {
	c := must(readClaims(`{"sub":"job","kubernetes.io":{"namespace":"blog","serviceaccount":{"name":"writer"}},
		"https://example.com/team":"web","groups":["a","b"],"id":9007199254740993,"ok":true,"scope":"x y","none":null}`))
	type rule = map[string]string
	for want, rules := range map[bool][]rule{
		true: {
			{"/kubernetes.io/namespace": "blog", "/kubernetes.io/serviceaccount/name": "writer"},
			{"https://example.com/team": "web", "/https:~1~1example.com~1team": "web"},
			{"groups": "b", "id": "9007199254740993", "ok": "true", "scope": "y"},
		},
		false: {
			{}, {"sub": "job", "groups": "c"}, {"sub": "jo"}, {"sub": "*"}, {"id": "9007199254740992"}, {"absent": ""},
			{"none": "<nil>"}, {"/sub/x": "job"}, {"namespace": "blog"}, {"/kubernetes.io/serviceaccount": "map[name:writer]"},
		},
	} {
		for _, claims := range rules {
			if c.match(config.IssuerRule{Claims: claims}) != want {
				t.Errorf("%v: want a match to be %t", claims, want)
			}
		}
	}
}

func TestScopesAndRulesOnlyNarrow(t *testing.T) {
	for _, row := range []struct {
		claims     string
		only, want []string
		require    bool
	}{
		{claims: `{}`},
		{claims: `{"scope":"openid email"}`},
		{claims: `{"scope":"openid"}`, require: true, want: []string{}},
		{claims: `{"scope":"wp:b openid wp:a wp:b"}`, want: []string{"a", "b"}},
		{claims: `{"scp":["wp:a"]}`, want: []string{"a"}},
		{claims: `{}`, only: []string{"a"}, want: []string{"a"}},
		{claims: `{}`, only: []string{}, want: []string{}},
		{claims: `{"scope":"wp:a wp:c"}`, only: []string{"a", "b"}, want: []string{"a"}},
		{claims: `{"scope":"wp:c"}`, only: []string{"a"}, want: []string{}},
		{claims: `{"scope":"wp:c"}`, only: []string{}, want: []string{}},
	} {
		got := must(must(readClaims(row.claims)).narrowing(&config.Issuer{ScopePrefix: "wp:", RequireScopes: row.require}, config.IssuerRule{Only: row.only}))
		if !reflect.DeepEqual(got, row.want) {
			t.Errorf("%+v: got %#v", row, got)
		}
	}
}

func TestATokenIsVerifiedOnceAndStillExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newSigner("k")
		b := newBench(t, map[string][]signer{"a": {a}})
		signed := a.sign(fields{"exp": time.Now().Unix() + 60}, nil)
		for range 3 {
			b.want(t, "fresh", signed, nil)
		}
		time.Sleep(time.Minute)
		if b.want(t, "a minute on", signed, errExpired); b.uncached != 1 {
			t.Errorf("it was verified %d times", b.uncached)
		}
	})
}

func TestAFastClockIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newSigner("k")
		issued := time.Now().Add(maxSkew)
		newBench(t, map[string][]signer{"a": {a}}).want(t, "early", a.sign(fields{"iat": issued.Unix()}, nil), nil)
		if time.Now().Before(issued) {
			t.Error("the token worked before it was issued")
		}
	})
}

func TestATokenHasOneIDUnderEitherOfItsSignatures(t *testing.T) {
	es := signer{"ec", jwt.SigningMethodES256, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	b := newBench(t, map[string][]signer{"a": {es}})
	signed := es.sign(nil, nil)
	parsed := must(parse(signed))
	s := parsed.Signature[32:]
	new(big.Int).Sub(elliptic.P256().Params().N, new(big.Int).SetBytes(s)).FillBytes(s)
	id := must(b.Verify(t.Context(), signed)).ID
	if twin := must(b.Verify(t.Context(), parsed.content+"."+base64.RawURLEncoding.EncodeToString(parsed.Signature))).ID; twin != id {
		t.Errorf("the ids are %s and %s", id, twin)
	}
	if !IsID(id) || IsID(id[:len(id)-1]) || IsID(id[:len(id)-1]+"0") || IsID(IDPrefix) {
		t.Errorf("IsID must take %s, and no slip of it", id)
	}
}

func FuzzNoOtherTextPassesForAToken(f *testing.F) {
	a := newSigner("k")
	b, signed := newBench(f, map[string][]signer{"a": {a}}), a.sign(nil, nil)
	f.Add(uint(0), uint8(1), "e")
	f.Add(uint(len(signed)), uint8(0), "=")
	f.Add(uint(len(signed)-4), uint8(0), "\n")
	id := must(b.Verify(f.Context(), signed)).ID
	f.Fuzz(func(t *testing.T, at uint, drop uint8, insert string) {
		at %= uint(len(signed) + 1)
		edited := signed[:at] + insert + signed[min(at+uint(drop), uint(len(signed))):]
		if token, err := b.Verify(t.Context(), edited); err == nil && edited != "own" && token.ID != id {
			t.Errorf("%q passes under another id, and so past a revocation", edited)
		}
	})
}

func BenchmarkVerifyWarm(b *testing.B) {
	rs := signer{"rsa", jwt.SigningMethodRS256, must(rsa.GenerateKey(rand.Reader, 2048))}
	v, signed := newBench(b, map[string][]signer{"a": {rs}}), rs.sign(nil, nil)
	for b.Loop() {
		must(v.Verify(b.Context(), signed))
	}
}

package oauthclient

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
)

const server, tokenEndpoint = "https://gateway.example", "https://gateway.example/token"

func (r *rig) authenticate(t *testing.T, basic string, form url.Values) error {
	header := http.Header{}
	if basic != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(basic)))
	}
	given, err := ReadCredentials(header, form)
	if err == nil {
		_, err = r.Authenticate(t.Context(), given, server, tokenEndpoint)
	}
	return err
}

// newKey returns a key, and the key set that publishes it.
func newKey(t *testing.T) (*rsa.PrivateKey, string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return key, fmt.Sprintf(`{"keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
}

// assert returns a form with a good assertion, but for the changes. A nil value removes a claim.
func (r *rig) assert(t *testing.T, id string, method jwt.SigningMethod, key any, changes jwt.MapClaims) url.Values {
	claims := jwt.MapClaims{"iss": id, "sub": id, "aud": tokenEndpoint, "jti": rand.Text(), "iat": r.now().Unix(), "exp": r.now().Unix() + 300}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	signed, err := jwt.NewWithClaims(method, claims).SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return url.Values{"client_assertion_type": {assertionType}, "client_assertion": {signed}}
}

func TestAClientWithASecretMustSendItInEitherWay(t *testing.T) {
	r := newRig(t)
	c, reply := r.register(t, `{"redirect_uris": ["https://a.example/"]}`)
	if stored, _ := json.Marshal(c); reply.Secret == "" || reply.Method != SecretBasic || strings.Contains(string(stored), reply.Secret) {
		t.Fatalf("the reply is %+v, and the row %s", reply, stored)
	}
	named, pair := url.Values{"client_id": {c.ID}}, c.ID+":"+reply.Secret
	posted := url.Values{"client_id": {c.ID}, "client_secret": {reply.Secret}}
	if err := errors.Join(r.authenticate(t, pair, nil), r.authenticate(t, pair, named), r.authenticate(t, "", posted)); err != nil {
		t.Error(err)
	}
	refused(t, r.authenticate(t, "", named), InvalidClient, "must use client_secret_basic")
	refused(t, r.authenticate(t, c.ID+":", nil), InvalidClient, "must use client_secret_basic")
	refused(t, r.authenticate(t, c.ID+":"+c.SecretHash, nil), InvalidClient, "secret is wrong")
	refused(t, r.authenticate(t, pair, url.Values{"client_id": {"other"}}), InvalidClient, "different clients")
	refused(t, r.authenticate(t, "", nil), InvalidClient, "missing")
}

func TestAPublicClientOnlyNamesItself(t *testing.T) {
	r := newRig(t)
	r.serve(documentURL, document(`, "grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"]`))
	if err := errors.Join(r.authenticate(t, "", url.Values{"client_id": {documentURL}}), r.authenticate(t, url.QueryEscape(documentURL)+":", nil)); err != nil {
		t.Error(err)
	}
	refused(t, r.authenticate(t, "", url.Values{"client_id": {documentURL}, "client_secret": {"x"}}), InvalidClient, "must use none")
}

func TestAnAssertion(t *testing.T) {
	key, keys := newKey(t)
	other, otherKeys := newKey(t)
	const signing = `, "token_endpoint_auth_method": "private_key_jwt", "jwks_uri": "` + keysURL + `"`
	start := func(fields string) *rig {
		r := newRig(t)
		r.serve(documentURL, document(fields))
		r.serve(keysURL, keys)
		return r
	}
	good := func(r *rig, key *rsa.PrivateKey) url.Values {
		return r.assert(t, documentURL, jwt.SigningMethodRS256, key, nil)
	}
	named := url.Values{"client_id": {documentURL}}

	t.Run("is optional where a document also offers none, as ChatGPT's does", func(t *testing.T) {
		r := start(signing + `, "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"]`)
		if err := errors.Join(r.authenticate(t, "", named), r.authenticate(t, "", good(r, key))); err != nil {
			t.Error(err)
		}
		refused(t, r.authenticate(t, "", good(r, other)), InvalidClient, "not signed")
	})
	t.Run("is required where a document offers nothing else, and works once", func(t *testing.T) {
		r := start(signing)
		refused(t, r.authenticate(t, "", named), InvalidClient, "must use private_key_jwt")
		form := r.assert(t, documentURL, jwt.SigningMethodRS256, key, jwt.MapClaims{"aud": []string{server}})
		if err := r.authenticate(t, "", form); err != nil {
			t.Error(err)
		}
		refused(t, r.authenticate(t, "", form), InvalidClient, "used before")
	})
	t.Run("is refused with its cause", func(t *testing.T) {
		r := start(signing)
		now := r.now().Unix()
		for _, c := range []struct {
			changes jwt.MapClaims
			cause   string
		}{
			{jwt.MapClaims{"iss": "other"}, "iss and sub"}, {jwt.MapClaims{"aud": nil}, "aud"}, {jwt.MapClaims{"aud": "https://other.example"}, "aud"},
			{jwt.MapClaims{"aud": []string{server, "https://other.example"}}, "aud"}, {jwt.MapClaims{"exp": nil}, "exp"}, {jwt.MapClaims{"exp": 1e30}, "exp"},
			{jwt.MapClaims{"exp": now - 90}, "expired"}, {jwt.MapClaims{"exp": now + 7200}, "within an hour"},
			{jwt.MapClaims{"nbf": now + 90}, "not valid yet"}, {jwt.MapClaims{"jti": nil}, "jti"},
		} {
			refused(t, r.authenticate(t, "", r.assert(t, documentURL, jwt.SigningMethodRS256, key, c.changes)), InvalidClient, c.cause)
		}
		refused(t, r.authenticate(t, "", r.assert(t, documentURL, jwt.SigningMethodHS256, []byte(keys), nil)), InvalidClient, "must be signed with RSA")
		refused(t, r.authenticate(t, "", r.assert(t, documentURL, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil)), InvalidClient, "must be signed with RSA")
		if len(r.spent) > 0 {
			t.Errorf("refused assertions left %d ids to store", len(r.spent))
		}
	})
	t.Run("may be signed by a new key", func(t *testing.T) {
		r := start(signing)
		err := r.authenticate(t, "", good(r, key))
		r.serve(keysURL, otherKeys)
		r.pass(retryAfter)
		if err := errors.Join(err, r.authenticate(t, "", good(r, other))); err != nil {
			t.Error(err)
		}
		refused(t, r.authenticate(t, "", good(r, key)), InvalidClient, "not signed")
		if r.requests != 3 {
			t.Errorf("%d requests, want the document and the keys twice", r.requests)
		}
	})
	t.Run("is checked against registered keys, and never against a private jwks_uri", func(t *testing.T) {
		r := newRig(t)
		const fields = `{"redirect_uris": ["https://a.example/"], "token_endpoint_auth_method": "private_key_jwt", `
		c, _ := r.register(t, fields+`"jwks": `+keys+`}`)
		if err := r.authenticate(t, "", r.assert(t, c.ID, jwt.SigningMethodRS256, key, nil)); err != nil {
			t.Error(err)
		}
		c, _ = r.register(t, fields+`"jwks_uri": "`+r.server.URL+`/keys.json"}`)
		refused(t, r.authenticate(t, "", r.assert(t, c.ID, jwt.SigningMethodRS256, key, nil)), InvalidClient, "no public address")
		if len(r.dialled) > 0 {
			t.Errorf("dialled %v", r.dialled)
		}
	})
}

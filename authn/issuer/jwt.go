package issuer

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	maxTokenBytes = 16 << 10
	// maxSkew is how far an issuer's clock may be ahead.
	maxSkew = 5 * time.Second
)

const (
	errTooLong   Refusal = "the token is longer than 16 KiB"
	errAlgorithm Refusal = "the token is not signed with RSA, ECDSA or Ed25519"
	errKind      Refusal = `the token's header has "crit", or a "typ" other than JWT and at+jwt`
	errSignature Refusal = "the token is not signed by a key that its issuer publishes"
	errEarly     Refusal = "the token is not valid yet; check the clocks of its issuer and of the gateway"
)

// authenticate takes a token that is not in the cache. Until the signature holds, its claims only choose the keys.
func authenticate(ctx context.Context, signed string, providers map[string]*provider) (*verifiedToken, error) {
	t, err := parse(signed)
	if err != nil {
		return nil, err
	}
	p := providers[t.claims.issuer()]
	if p == nil {
		return nil, errUnknownIssuer
	}
	if err := t.checkHeader("at+jwt"); err != nil {
		return nil, err
	}
	signer, err := p.keys.find(ctx, t.signedBy)
	if err != nil {
		return nil, err
	}
	token, err := t.claims.token(p.Issuer, idOf(t.content))
	if err != nil {
		return nil, err
	}
	if !time.Now().Before(token.ExpiresAt) {
		return nil, errExpired
	}
	if err := waitUntil(ctx, t.claims.validFrom()); err != nil {
		return nil, err
	}
	return &verifiedToken{token: *token, provider: p, key: signer}, nil
}

// waitUntil waits for an issuer whose clock is fast. A leeway would let a token be
// used before its iat, and so survive a revocation of all that was issued until then.
func waitUntil(ctx context.Context, from time.Time) error {
	wait := time.Until(from)
	if wait <= 0 {
		return nil
	}
	if wait > maxSkew {
		return errEarly
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// unverified is a token taken apart.
type unverified struct {
	*jwt.Token
	// content is what the signature covers.
	content string
	claims  *claims
}

// parse drops the library's errors, which can quote parts of the token.
func parse(signed string) (*unverified, error) {
	if len(signed) > maxTokenBytes {
		return nil, errTooLong
	}
	// Even strict base64 skips line breaks, which would give one token endless spellings to verify, cache and log.
	if strings.ContainsAny(signed, "\r\n") {
		return nil, errUnknownIssuer
	}
	parser := jwt.NewParser(jwt.WithStrictDecoding())
	token, parts, err := parser.ParseUnverified(signed, jwt.MapClaims{})
	if err != nil {
		return nil, errUnknownIssuer
	}
	payload, err := parser.DecodeSegment(parts[1])
	if err != nil {
		return nil, errUnknownIssuer
	}
	c, err := readClaims(string(payload))
	return &unverified{Token: token, content: parts[0] + "." + parts[1], claims: c}, err
}

// checkHeader takes a plain JWT, or one whose "typ" names the purpose.
func (t *unverified) checkHeader(purpose string) error {
	switch t.Method.(type) {
	case *jwt.SigningMethodRSA, *jwt.SigningMethodRSAPSS, *jwt.SigningMethodECDSA, *jwt.SigningMethodEd25519:
	default:
		return errAlgorithm
	}
	// An issuer signs logout tokens and security events with the same keys.
	kind, isText := t.Header["typ"].(string)
	if !isText && t.Header["typ"] != nil {
		return errKind
	}
	kind = strings.TrimPrefix(strings.ToLower(kind), "application/")
	if _, critical := t.Header["crit"]; critical || !slices.Contains([]string{"", "jwt", purpose}, kind) {
		return errKind
	}
	return nil
}

// signedBy relies on each method's refusing a key of another type.
func (t *unverified) signedBy(k key) bool {
	id, _ := t.Header["kid"].(string)
	return (id == "" || id == k.id) && (k.algorithm == "" || k.algorithm == t.Method.Alg()) &&
		t.Method.Verify(t.content, t.Signature, k.public) == nil
}

const (
	// IDPrefix starts the id of every outside token.
	IDPrefix    = "ext_"
	idLength    = len(IDPrefix) + 20
	checkLength = 4
)

// idOf names a token alike in every process, with no record of it. The signature is
// left out, because anyone can turn an ECDSA signature into another that holds too.
func idOf(content string) string { return withCheck(IDPrefix + digest(content)) }

// IsID reports whether the text is an outside token's id. Its last characters catch a slip in copying.
func IsID(text string) bool {
	return strings.HasPrefix(text, IDPrefix) && len(text) > idLength && text == withCheck(text)
}

func withCheck(id string) string { return id[:idLength] + digest(id[:idLength])[:checkLength] }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))
}

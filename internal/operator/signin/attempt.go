package signin

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"time"

	"wp-agent-gateway/internal/state"
)

// AttemptLife leaves time for a forgotten password and a second factor.
const AttemptLife = 30 * time.Minute

const attemptPurpose = "sign-in attempt"

// Attempt is one visit to WordPress to sign in. It travels sealed in the address, so a stranger who begins one costs no row.
type Attempt struct {
	Site string `json:"s"`
	// AppID is random, and marks the password that WordPress makes for this attempt.
	AppID string `json:"a"`
	// Browser is the hash of the secret in the cookie of the browser that began it.
	Browser string `json:"b"`
	// Next is the console's page to end on.
	Next    string `json:"n,omitzero"`
	Expires int64  `json:"e"`
}

// NewAttempt begins an attempt for the browser that holds that secret.
func NewAttempt(site, browser, next string, now time.Time) Attempt {
	return Attempt{Site: site, AppID: uuidOf(rand.Text()), Browser: hash(browser), Next: next, Expires: now.Add(AttemptLife).Unix()}
}

// Seal returns the attempt as the state parameter.
func (a Attempt) Seal(s *state.State) (string, error) {
	sealed, err := s.SealJSON(attemptPurpose, a)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

// OpenAttempt reads a state parameter, and reports whether this installation made it.
func OpenAttempt(s *state.State, parameter string) (a Attempt, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(parameter)
	return a, err == nil && s.UnsealJSON(attemptPurpose, sealed, &a) == nil
}

// IsOpenTo reports whether that browser began the attempt, and is back in time.
func (a Attempt) IsOpenTo(browser string, now time.Time) bool {
	return subtle.ConstantTimeCompare([]byte(a.Browser), []byte(hash(browser))) == 1 && now.Unix() < a.Expires
}

// successorOf is the app_id of the password that replaces one with that app_id. Since it can be
// worked out, that password can be found and deleted even if the reply to its creation was lost.
func successorOf(appID string) string { return uuidOf("successor of " + appID) }

// uuidOf has the form that wp_is_uuid demands.
func uuidOf(seed string) string {
	b := sha256.Sum256([]byte(seed))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

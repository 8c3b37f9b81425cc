package signin

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
)

// AttemptLife leaves time for a forgotten password and a second factor.
const AttemptLife = 30 * time.Minute

const attemptPurpose = "sign-in attempt"

// Attempt is one visit to WordPress to sign in. It travels sealed in the address, so a stranger who begins one costs no row.
type Attempt struct {
	Site string `json:"s"`
	// Address is the digest of the site's url, which alone may be sent the password.
	Address string `json:"u"`
	// AppID is random, and marks the password that WordPress makes for this attempt.
	AppID string `json:"a"`
	// Browser is the hash of the secret in the cookie of the browser that began it.
	Browser string `json:"b"`
	// Next is the console's page to end on.
	Next    string `json:"n,omitzero"`
	Expires int64  `json:"e"`
}

// NewAttempt begins an attempt for the browser that holds that secret.
func NewAttempt(s *state.State, site *config.Site, browser, next string, now time.Time) Attempt {
	return Attempt{
		Site: site.Name, Address: digestOf(site), AppID: newAppID(s, rand.Text()),
		Browser: hash(browser), Next: next, Expires: now.Add(AttemptLife).Unix(),
	}
}

func digestOf(site *config.Site) string { return hash(site.URL)[:16] }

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
func successorOf(s *state.State, appID string) string { return newAppID(s, "successor of "+appID) }

func newAppID(s *state.State, seed string) string {
	digest := hash(seed)
	return marked(s, digest[:8]+"-"+digest[8:12]+"-4"+digest[12:15])
}

// marked completes the first half of a UUID with a MAC of it, in the form that wp_is_uuid demands.
func marked(s *state.State, half string) string {
	mac := hmac.New(sha256.New, s.SignInKey)
	mac.Write([]byte(half))
	sum := mac.Sum(nil)
	return fmt.Sprintf("%s-%x-%x", half, []byte{sum[0]&0x3f | 0x80, sum[1]}, sum[2:8])
}

// isMarked reports whether this installation made an app_id.
func isMarked(s *state.State, appID string) bool {
	return len(appID) == 36 && hmac.Equal([]byte(appID), []byte(marked(s, appID[:18])))
}

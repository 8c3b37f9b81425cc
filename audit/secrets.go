package audit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// These tables are read, never written.
var (
	// secretStems mark a key wherever they occur in it, ignoring case and punctuation.
	secretStems = bytes.Fields([]byte(`
		password passwd passphrase passcode passkey userpass dbpass smtppass secret token credential
		cookie nonce authorization authorisation bearer sessionid sessid cardnumber
		apikey appkey authkey accesskey privatekey privkey clientkey consumerkey masterkey sshkey
		signingkey encryptionkey licensekey licencekey activationkey sessionkey resetkey orderkey`))
	// innocentStems hold a secret stem by accident.
	innocentStems = bytes.Fields([]byte(`secretar tokeniz tokenis maxtokens annonce runonce`))
)

// isSecretWord lists what marks a key only as a whole word: pass, but not passage.
func isSecretWord(word []byte) bool {
	switch string(word) {
	case "pass", "pw", "pwd", "auth", "oauth", "creds", "jwt", "otp", "totp", "pin", "cvv", "cvc", "csrf", "xsrf":
		return true
	}
	return false
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// startsCamelWord finds the P of userPass and of SMTPPass.
func startsCamelWord(key []byte, i int) bool {
	return i > 0 && isUpper(key[i]) && (isLower(key[i-1]) || i+1 < len(key) && isLower(key[i+1]))
}

func looksSecret(key []byte) bool {
	letters, word := make([]byte, 0, 64), 0
	for i, c := range key {
		if !isLower(c) && !isUpper(c) || startsCamelWord(key, i) {
			if isSecretWord(letters[word:]) {
				return true
			}
			word = len(letters)
		}
		if isLower(c) || isUpper(c) {
			letters = append(letters, c|('a'-'A'))
		}
	}
	if isSecretWord(letters[word:]) || isSecretWord(letters) {
		return true
	}
	if !holdsSecretStem(letters) {
		return false
	}
	for _, stem := range innocentStems {
		letters = bytes.ReplaceAll(letters, stem, []byte(" "))
	}
	return holdsSecretStem(letters)
}

func holdsSecretStem(letters []byte) bool {
	for _, stem := range secretStems {
		if len(stem) <= len(letters) && bytes.Contains(letters, stem) {
			return true
		}
	}
	return false
}

const (
	jwtStart   = "eyJ" // `{"` and a letter, in base64
	minJWTSize = 20
)

func isJWTByte(c byte) bool {
	return isLower(c) || isUpper(c) || '0' <= c && c <= '9' || strings.IndexByte("-_.", c) >= 0
}

// withoutJWTs replaces each JWT in text, in linear time. It copies text only if it finds one.
func withoutJWTs(text []byte) (clean []byte, found bool) {
	copied := 0
	for end := 0; ; {
		i := bytes.Index(text[end:], []byte(jwtStart))
		if i < 0 {
			break
		}
		start := end + i
		for end = start; end < len(text) && isJWTByte(text[end]); {
			end++
		}
		// A summary may have cut a title short, and a JWT with it.
		if run := text[start:end]; len(run) >= minJWTSize && (bytes.Count(run, []byte(".")) >= 2 || bytes.HasPrefix(text[end:], []byte(ellipsis))) {
			clean = append(append(clean, text[copied:start]...), redactedText...)
			copied, found = end, true
		}
	}
	if !found {
		return text, false
	}
	return append(clean, text[copied:]...), true
}

// RedactText replaces the JWTs in a text, and the credentials in its URLs. It may cut one that is longer than a record keeps.
func RedactText(text string) string {
	if !mayHoldCredential(text) {
		return text
	}
	clean, _ := withoutCredentials([]byte(text), maxText)
	return string(clean)
}

// mayHoldCredential is false for most of a record's fields, which are names, and for an IPv4 address with its port.
func mayHoldCredential(text string) bool {
	var hasSign, hasMoreThanAddress bool
	for i := range len(text) {
		c := text[i]
		hasSign = hasSign || isURLSign[c]
		hasMoreThanAddress = hasMoreThanAddress || c != '.' && (c < '0' || c > ':')
	}
	return hasMoreThanAddress && (hasSign || strings.Contains(text, jwtStart))
}

var isURLSign = func() (table [256]bool) {
	for _, c := range urlSigns {
		table[c] = true
	}
	return table
}()

// withoutCredentials searches for URLs only as far as a text that will be cut to limit needs it.
func withoutCredentials(text []byte, limit int) (clean []byte, found bool) {
	const longestURL = 2 << 10
	text, hadJWT := withoutJWTs(text)
	if len(text)-longestURL > limit {
		text = slices.Concat(text[:cutPoint(text, limit+longestURL)], []byte(ellipsis))
	}
	text, hadURL := withoutURLCredentials(text)
	return text, hadJWT || hadURL
}

// isBodyKey lists the names under which REST, wp_insert_post and the built-in tools carry what a post's password protects.
func isBodyKey(key []byte) bool {
	switch string(key) {
	case "content", "excerpt", "post_content", "post_excerpt", "old_text", "new_text", "footnotes":
		return true
	}
	return false
}

// SendsPassword reports whether the parameters, in compact JSON, have a password that is not empty, at any depth.
func SendsPassword(params map[string]jsontext.Value) bool {
	isSet := func(value []byte) bool {
		return !bytes.HasPrefix(value, []byte(`""`)) && !bytes.HasPrefix(value, []byte("null"))
	}
	for name, rest := range params {
		found := strings.HasSuffix(name, "password")
		for len(rest) > 0 {
			if found && isSet(rest) {
				return true
			}
			_, rest, found = bytes.Cut(rest, []byte(`password":`))
		}
	}
	return false
}

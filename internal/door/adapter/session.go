package adapter

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
)

// SessionHeader names an agent's session.
const SessionHeader = "Mcp-Session-Id"

// Sessions signs one agent's session ids. They need no state, and mean nothing to the site.
type Sessions struct {
	Key   []byte
	Agent string
}

// New returns a fresh id.
func (s Sessions) New() string { return s.sign(rand.Text()) }

func (s Sessions) sign(nonce string) string {
	key := hmac.New(sha256.New, s.Key)
	key.Write([]byte("MCP Adapter sessions"))
	mac := hmac.New(sha256.New, key.Sum(nil))
	fmt.Fprintf(mac, "%q %q", s.Agent, nonce)
	return nonce + "." + hex.EncodeToString(mac.Sum(nil)[:16])
}

// Check refuses a message that needs a session, unless the id is the agent's own.
func (s Sessions) Check(m *Message, id string) error {
	nonce, _, _ := strings.Cut(id, ".")
	switch {
	case m.Method == Initialize || m.Method == openStream:
	case id == "":
		missing := malformed(codeInvalidRequest, "The %s header is missing. Send initialize first, and the id that it returns from then on.", SessionHeader)
		missing.status = http.StatusBadRequest
		return missing
	case !hmac.Equal([]byte(id), []byte(s.sign(nonce))):
		return errForeignSession()
	}
	return nil
}

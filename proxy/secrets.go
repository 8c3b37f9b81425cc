package proxy

import (
	"bytes"
	"strings"

	"wp-agent-gateway/enforce"
)

// refuseSecrets keeps the agent's token from the site, and the site's password from the audit log.
func (x *exchange) refuseSecrets() error {
	if x.operator != "" {
		return nil // it was looked at when it was held, or is the site's own text
	}
	signature := []byte(x.bearer[strings.LastIndexByte(x.bearer, '.')+1:])
	texts := [][]byte{[]byte(x.call.Route)}
	for name, value := range x.call.Params {
		texts = append(texts, []byte(name), value)
	}
	for _, file := range x.call.Files {
		texts = append(texts, []byte(file.Field+" "+file.Name))
		if strings.Contains(file.Type, strings.ToLower(string(signature))) {
			texts = append(texts, signature)
		}
	}
	for _, text := range texts {
		if len(signature) > 0 && bytes.Contains(text, signature) {
			return refuse(enforce.InvalidInput, "The call holds the agent's own token, which must never reach the site. Send it only in the Authorization header.")
		}
		if x.agent.account.HoldsCredential(text) {
			return refuse(enforce.InvalidInput, "The call holds a secret that no agent should have. Leave it out, and tell the operator.")
		}
	}
	return nil
}

package proxy

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/wprest"
)

const redacted = "[redacted]"

// refuseSecrets keeps the gateway's own secrets from the site, from an approver and from the audit log.
func (g *Gateway) refuseSecrets(x *exchange) error {
	if x.operator != "" && x.accepted == nil {
		return nil // An undo sends the site's own text.
	}
	call, tokens := x.call, g.tokenSearch(x)
	texts := [][]byte{[]byte(call.Route)}
	for name, value := range call.Params {
		texts = append(texts, []byte(name), value)
	}
	for _, file := range call.Files {
		texts = append(texts, []byte(file.Field+" "+file.Name+" "+file.Type))
		// A media type has been put in lower case.
		if signature := x.signature(); signature != "" && strings.Contains(file.Type, strings.ToLower(signature)) {
			texts = append(texts, []byte(signature))
		}
	}
	for _, text := range texts {
		if err := x.refuseSecretIn(text, tokens); err != nil {
			return err
		}
	}
	for _, file := range call.Files {
		if err := x.refuseSecretInFile(file, tokens); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gateway) tokenSearch(x *exchange) *secrets.TokenSearch {
	if g.state == nil {
		return new(secrets.TokenSearch) // An explanation has no state, and sends nothing on.
	}
	search := &secrets.TokenSearch{Installation: g.state.Tokens.Issuer(), Forged: g.verifier.Forged}
	// An accepted call was searched when it was held, and a command has no issuer's keys to tell a forgery by.
	if x.accepted == nil {
		search.Issuers = x.setup.config.Issuers
	}
	return search
}

func (x *exchange) signature() string { return x.bearer[strings.LastIndexByte(x.bearer, '.')+1:] }

func (x *exchange) refuseSecretIn(text []byte, tokens *secrets.TokenSearch) error {
	switch signature := x.signature(); {
	case signature != "" && bytes.Contains(text, []byte(signature)):
		return refuse(enforce.InvalidInput, "The call holds the agent's own token, which must never reach the site. Send it only in the Authorization header.")
	case tokens.In(text):
		return refuse(enforce.InvalidInput, "The call holds a token for the gateway, which must never reach the site. Leave it out, and tell the operator.")
	case x.setup.secrets.In(text):
		return refuse(enforce.InvalidInput, "The call holds a secret that no agent should have. Leave it out, and tell the operator.")
	}
	return nil
}

// refuseSecretInFile reads an upload in pieces that overlap by the length of the longest token.
func (x *exchange) refuseSecretInFile(file wprest.File, tokens *secrets.TokenSearch) error {
	const step, overlap = 256 << 10, 16 << 10
	piece := make([]byte, min(file.Size, step+overlap))
	for at := int64(0); at < file.Size; at += step {
		n, err := file.Content.ReadAt(piece[:min(int64(len(piece)), file.Size-at)], at)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := x.refuseSecretIn(piece[:n], tokens); err != nil {
			return err
		}
	}
	return nil
}

// withholdSecrets covers what is recorded of a request that never became a call, such as a tool's name.
func (x *exchange) withholdSecrets(refused *refusal) {
	if x.setup.secrets.InString(x.method) {
		x.method = redacted
	}
	if x.setup.secrets.InString(x.path) {
		x.path = redacted
	}
	if refused != nil && x.setup.secrets.InString(refused.message) {
		refused.message = "The cause is not given, because it quotes a secret that no agent should have. Tell the operator."
	}
}

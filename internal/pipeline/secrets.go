package pipeline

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

// errHoldsSecret is the cause of the refusal of a call that holds a secret, which may be in its path.
var errHoldsSecret = errors.New("the call holds a secret")

// secretSearch looks for the gateway's own secrets in what an agent sends.
type secretSearch struct {
	// signature is the last part of the caller's own token.
	signature  string
	tokens     *secrets.TokenSearch
	configured *secrets.Set
}

// refuseSecrets keeps the gateway's own secrets from the site, from an approver and from the audit log.
func (p *Pipeline) refuseSecrets(request *Request, caller *Caller, call *wprest.Call) error {
	if request.isUndo() {
		return nil // An undo sends the site's own text.
	}
	search := secretSearch{
		signature: request.Bearer[strings.LastIndexByte(request.Bearer, '.')+1:],
		tokens:    p.tokenSearch(request, caller), configured: caller.setup.secrets,
	}
	texts := [][]byte{[]byte(call.Route)}
	for name, value := range call.Params {
		texts = append(texts, []byte(name), value)
	}
	for _, file := range call.Files {
		texts = append(texts, []byte(file.Field+" "+file.Name+" "+file.Type))
		// A media type has been put in lower case.
		if search.signature != "" && strings.Contains(file.Type, strings.ToLower(search.signature)) {
			texts = append(texts, []byte(search.signature))
		}
	}
	for _, text := range texts {
		if err := search.in(text); err != nil {
			return err
		}
	}
	for _, file := range call.Files {
		if err := search.inFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) tokenSearch(request *Request, caller *Caller) *secrets.TokenSearch {
	if p.Controls == nil {
		return new(secrets.TokenSearch) // An explanation has no state, and sends nothing on.
	}
	search := &secrets.TokenSearch{Installation: p.Controls.State.Tokens.Issuer(), Forged: p.verifier.Forged}
	// An accepted call was searched when it was held, and a command has no issuer's keys to tell a forgery by.
	if request.accepted == nil {
		search.Issuers = caller.Config().Issuers
	}
	return search
}

func (s secretSearch) in(text []byte) error {
	var message string
	switch {
	case s.signature != "" && bytes.Contains(text, []byte(s.signature)):
		message = "The call holds the agent's own token, which must never reach the site. Send it only in the Authorization header."
	case s.tokens.In(text):
		message = "The call holds a token for the gateway, which must never reach the site. Leave it out, and tell the operator."
	case s.configured.In(text):
		message = "The call holds a secret that no agent should have. Leave it out, and tell the operator."
	default:
		return nil
	}
	return refuse(enforce.InvalidInput, "%s", message).because(errHoldsSecret)
}

// inFile reads an upload in pieces that overlap by the length of the longest token.
func (s secretSearch) inFile(file wprest.File) error {
	const step, overlap = 256 << 10, 16 << 10
	piece := make([]byte, min(file.Size, step+overlap))
	for at := int64(0); at < file.Size; at += step {
		n, err := file.Content.ReadAt(piece[:min(int64(len(piece)), file.Size-at)], at)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := s.in(piece[:n]); err != nil {
			return err
		}
	}
	return nil
}

// withholdSecrets covers what is recorded of a request that never became a call, such as a tool's name.
func withholdSecrets(configured *secrets.Set, label *Label, refusal *Refusal) {
	if configured.InString(label.Method) {
		label.Method = redacted
	}
	if configured.InString(label.Path) || refusal != nil && errors.Is(refusal, errHoldsSecret) {
		label.Path = redacted
	}
	if refusal != nil && configured.InString(refusal.Message) {
		refusal.Message = "The cause is not given, because it quotes a secret that no agent should have. Tell the operator."
	}
}

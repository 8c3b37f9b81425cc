package pipeline

import (
	"context"
	"errors"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
)

// verify checks the token that came with a request, or the one that an accepted call was held under.
func (p *Pipeline) verify(ctx context.Context, request *Request) (*authn.Token, error) {
	if request.accepted != nil {
		return p.heldToken(ctx, request.accepted.Approval)
	}
	if request.Bearer == "" {
		return nil, refuse(enforce.PrincipalUnavailable, "Send the agent's token as Authorization: Bearer, or as the password of Basic authentication.")
	}
	return p.verifier.Verify(ctx, request.Bearer)
}

// heldToken asks the store about the token that a call was held under, since a mirror may lag behind.
func (p *Pipeline) heldToken(ctx context.Context, a *approval.Approval) (*authn.Token, error) {
	if issuer.IsID(a.TokenID) {
		return p.heldOutsideToken(ctx, a)
	}
	return p.Controls.State.Tokens.Recheck(ctx, a.TokenID)
}

// heldOutsideToken judges the claims that a call was held under by today's rules and revocations.
// Expiry does not count, since such a token lasts minutes and a person may take hours.
func (p *Pipeline) heldOutsideToken(ctx context.Context, a *approval.Approval) (*authn.Token, error) {
	held, heldErr := p.Controls.Approvals.Held(ctx, a.ID)
	revoked, err := p.Controls.State.Tokens.OutsideRevocations(ctx)
	if errors.Join(heldErr, err) != nil {
		return nil, authn.ErrUnavailable
	}
	token, err := p.verifier.Reconsider(a.TokenID, held.Claims)
	switch {
	case err != nil:
		return nil, err
	case token.Agent != a.Agent:
		return nil, issuer.Refusal("the token now maps to another agent")
	case revoked.Covers(token):
		return nil, issuer.ErrRevoked
	}
	return token, nil
}

func tokenRefusal(err error) error {
	switch _, outside := errors.AsType[issuer.Refusal](err); {
	case outside:
		return refuse(enforce.PrincipalUnavailable, "The call was refused because %v.", err)
	case errors.Is(err, authn.ErrInvalid), errors.Is(err, authn.ErrExpired), errors.Is(err, authn.ErrRevoked):
		return refuse(enforce.PrincipalUnavailable, "The call was refused because %v. Ask the operator for a new one.", err)
	case errors.Is(err, issuer.ErrNoKeys):
		return refuse(enforce.Unavailable, "The call was refused because %v.", err)
	case errors.Is(err, authn.ErrUnavailable):
		return errStore()
	}
	return err
}

package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// RevokeAction names a revocation in the audit log.
const RevokeAction = "token.revoke"

// TokenRecord is the audit record of an action on a token. It names the agent, so that a filter by agent finds it.
func TokenRecord(action string, t authn.Token) audit.Record {
	return audit.Record{Action: action, TokenID: t.ID, Principal: &audit.Principal{AgentID: t.Agent}}
}

// IssueToken issues a token for an agent of the site. publish commits its record, and may then
// show the token. If that fails, the token is revoked, so none works that is not on record.
func IssueToken(ctx context.Context, s *state.State, site string, request authn.Request, publish func(record audit.Record, signed string) error) (string, authn.Token, error) {
	signed, token, err := s.Tokens.Issue(ctx, request)
	if err != nil {
		return "", authn.Token{}, err
	}
	record := TokenRecord("token.issue", token)
	record.Site, record.Detail = site, "expires "+token.ExpiresAt.UTC().Format(time.RFC3339)
	if token.Only != nil {
		record.Detail += "; only " + strings.Join(append([]string{"read"}, token.Only...), ",")
	}
	if err := publish(record, signed); err != nil {
		_, revokeErr := s.Tokens.Revoke(context.WithoutCancel(ctx), token.ID)
		return "", authn.Token{}, errors.Join(fmt.Errorf("no token was issued: %w", err), revokeErr)
	}
	return signed, token, nil
}

// TokenHolders lists the agents that may have a token, and those of them that may have an outside one.
// It includes agents that have left the configuration, and may come back to it.
func TokenHolders(ctx context.Context, db *store.Store) (all, outside []string, err error) {
	revocations, outsideErr := db.OutsideRevocations(ctx)
	tokens, err := db.Tokens(ctx)
	outside = slices.Collect(maps.Keys(revocations.Agents))
	all = slices.Clone(outside)
	for _, token := range tokens {
		all = append(all, token.Agent)
	}
	slices.Sort(all)
	return slices.Compact(all), outside, errors.Join(outsideErr, err)
}

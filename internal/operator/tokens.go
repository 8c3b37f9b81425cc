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
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/report/activity"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text/nearest"
)

const revokeAction = "token.revoke"

// ListTokens returns every token that this installation issued, oldest first. A person gets those of the agents that they manage.
func (o *Operator) ListTokens(ctx context.Context, by Actor) ([]authn.Token, error) {
	return readChecked(ctx, o, by, "token.list", needsState, (*work).learnIfManages, func(w *work) ([]authn.Token, error) {
		tokens, err := w.state.Tokens.List(ctx)
		return slices.DeleteFunc(tokens, func(token authn.Token) bool { return !w.managesToken(token) }), err
	})
}

// TokenUses returns, by id, the last use of each token that ListTokens or ListConnections returns and that has been used.
func (o *Operator) TokenUses(ctx context.Context, by Actor) (map[string]store.Use, error) {
	return readChecked(ctx, o, by, "token.list", needsState, (*work).learnIfManages, func(w *work) (map[string]store.Use, error) {
		if w.controls != nil {
			_ = w.controls.Audit.Commit() // While the log cannot be written, what it has is still worth reading.
		}
		tokens, tokensErr := w.store.Tokens(ctx)
		all, err := activity.LastUses(ctx, w.state)
		shown := map[string]store.Use{}
		for _, token := range tokens {
			if use, used := all[token.ID]; used && (w.managesToken(authn.FromRow(token)) || token.Connection != nil && owns(*by.Person, authn.FromRow(token))) {
				shown[token.ID] = use
			}
		}
		return shown, errors.Join(tokensErr, err)
	})
}

// IsLive reports whether a token has neither been revoked nor expired.
func IsLive(token authn.Token, now time.Time) bool {
	return token.RevokedAt.IsZero() && now.Before(token.ExpiresAt)
}

// IssueToken issues a token for an agent of the site, and gives its signed form to deliver once it is
// on record. If either fails, the token is revoked. In a command it makes the state if there is none.
func (o *Operator) IssueToken(ctx context.Context, by Actor, site string, request authn.Request, deliver func(signed string) error) (issued authn.Token, err error) {
	err = o.do(ctx, by, action{name: "token.issue", needs: needsNewState, act: func(w *work) error {
		signed, token, err := w.state.Tokens.Issue(ctx, request)
		if err != nil {
			return err
		}
		record := audit.Record{
			TokenID: token.ID, Principal: &audit.Principal{AgentID: token.Agent}, Site: site,
			Detail: "expires " + token.ExpiresAt.UTC().Format(time.RFC3339),
		}
		if token.Only != nil {
			record.Detail += "; only " + strings.Join(append([]string{"read"}, token.Only...), ",")
		}
		err = w.recordFirst(record)
		if err == nil {
			err = deliver(signed)
		}
		if err != nil {
			_, revokeErr := w.state.Tokens.Revoke(context.WithoutCancel(ctx), token.ID)
			return errors.Join(fmt.Errorf("no token was issued: %w", err), revokeErr)
		}
		issued = token
		return nil
	}})
	return issued, err
}

// Revocation names what has been revoked. An outside token has no Agent, and all of an agent's outside tokens have no TokenID.
type Revocation struct{ TokenID, Agent string }

// record names the agent where it is known, so that a filter by agent finds the record.
func (r Revocation) record() audit.Record {
	record := audit.Record{Action: revokeAction, TokenID: r.TokenID}
	if r.Agent != "" {
		record.Principal = &audit.Principal{AgentID: r.Agent}
	}
	if r.TokenID == "" {
		record.Detail = "Every outside token issued until now."
	}
	return record
}

func (w *work) revocationsOf(tokens ...store.Token) (revoked []Revocation) {
	for _, token := range tokens {
		w.noteEnded(authn.FromRow(token))
		revoked = append(revoked, Revocation{token.ID, token.Agent})
	}
	return revoked
}

// revoke returns what act has revoked, even if that could not be recorded. Without a check it is closed to people.
func (o *Operator) revoke(ctx context.Context, by Actor, check func(*work) error, act func(*work) ([]Revocation, error)) (revoked []Revocation, err error) {
	err = o.do(ctx, by, action{
		name: revokeAction, needs: needsStore, urgent: true, forPeople: check != nil, check: check,
		unrecorded: "the revocation is in force, but its audit record could not be written",
		act: func(w *work) error {
			done, err := act(w)
			if err != nil {
				return err
			}
			revoked = done
			for _, r := range revoked {
				w.recordAfter(r.record())
			}
			return nil
		},
	})
	return revoked, err
}

// RevokeToken ends a token that this installation issued, or returns store.ErrUnknownToken.
func (o *Operator) RevokeToken(ctx context.Context, by Actor, id string) ([]Revocation, error) {
	check := func(w *work) error { return w.mayRevoke(ctx, id) }
	return o.revoke(ctx, by, check, func(w *work) ([]Revocation, error) {
		if w.state != nil {
			// Going through the authority makes this process obey at once.
			token, err := w.state.Tokens.Revoke(ctx, id)
			w.noteEnded(token)
			return []Revocation{{token.ID, token.Agent}}, err
		}
		token, err := w.store.RevokeToken(ctx, id, time.Now())
		return w.revocationsOf(token), err
	})
}

// RevokeAnyToken ends a token of this installation or of an outside issuer, and says what to do about an id
// that is wrong. It never quotes such an id, which may be the token itself.
func (o *Operator) RevokeAnyToken(ctx context.Context, by Actor, id string) ([]Revocation, error) {
	if strings.HasPrefix(id, issuer.IDPrefix) {
		return o.revoke(ctx, by, nil, func(w *work) ([]Revocation, error) {
			if !issuer.IsID(id) {
				return nil, errors.New(`that is not the id of an outside token; copy all of its token_id from "gateway audit list --json"`)
			}
			return []Revocation{{TokenID: id}}, w.store.RevokeOutsideToken(ctx, id, time.Now())
		})
	}
	revoked, err := o.RevokeToken(ctx, by, id)
	if errors.Is(err, store.ErrUnknownToken) {
		return nil, errors.New(`no token has that id; "gateway token list" shows the ids, which start with tok_`)
	}
	return revoked, err
}

// RevokeAgentTokens ends all of an agent's tokens, the outside ones included. The agent may have left the
// configuration. cfg tells of issuers that no gateway has served yet, and is nil if the file is not valid.
func (o *Operator) RevokeAgentTokens(ctx context.Context, by Actor, agent string, cfg *config.Config) ([]Revocation, error) {
	check := func(w *work) error { return w.mayManage(ctx, agent, "Revoking an agent's tokens") }
	return o.revoke(ctx, by, check, func(w *work) ([]Revocation, error) {
		holders, outside, err := tokenHolders(ctx, w.store, cfg)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(holders, agent) {
			return nil, fmt.Errorf("%q is not among the agents with tokens; %s", agent, nearest.Remedy(agent, holders))
		}
		tokens, err := w.store.RevokeAgentTokens(ctx, agent, time.Now())
		revoked := w.revocationsOf(tokens...)
		if slices.Contains(outside, agent) {
			revoked = append(revoked, Revocation{Agent: agent})
		}
		return revoked, err
	})
}

// tokenHolders lists the agents that may have a token, and those of them that may have an outside one.
// It first tells the store of the agents of cfg's issuers, so that a revocation covers their tokens.
func tokenHolders(ctx context.Context, db *store.Store, cfg *config.Config) (all, outside []string, err error) {
	if cfg != nil {
		if err := db.AddOutsideAgents(ctx, issuer.Agents(cfg.Issuers)); err != nil {
			return nil, nil, err
		}
	}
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

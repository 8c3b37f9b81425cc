package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/state/store"
)

// ListConnections returns the connections that have not ended, oldest first. A person gets their own.
func (o *Operator) ListConnections(ctx context.Context, by Actor) (connections []authn.Token, err error) {
	err = o.do(ctx, by, action{name: "connection.list", needs: needsStore, forPeople: true, act: func(w *work) error {
		rows, err := w.store.Connections(ctx, time.Now())
		for _, row := range rows {
			if token := authn.FromRow(row); by.Person == nil || owns(*by.Person, token) {
				connections = append(connections, token)
			}
		}
		return err
	}})
	return connections, err
}

// EndConnection ends one of those that ListConnections returns, or returns store.ErrUnknownToken. It needs no right, and so works while the site is down.
func (o *Operator) EndConnection(ctx context.Context, by Actor, id string) error {
	var token authn.Token
	return o.do(ctx, by, action{
		name: revokeAction, needs: needsControls, forPeople: true,
		unrecorded: "the connection has ended, but its audit record could not be written",
		check: func(w *work) error {
			row, err := w.store.Token(ctx, id)
			if token = authn.FromRow(row); err == nil && (token.Connection == nil || by.Person != nil && !owns(*by.Person, token)) {
				return store.ErrUnknownToken
			}
			return err
		},
		act: func(w *work) error { return w.endConnection(ctx, token, "") },
	})
}

func owns(person signin.Person, token authn.Token) bool {
	return token.Connection.Site == person.Site && token.Connection.UserID == person.UserID
}

func personOf(c *authn.Connection) signin.Person {
	return signin.Person{Site: c.Site, UserID: c.UserID, Login: c.Login}
}

func connectionRecord(token authn.Token, detail string) audit.Record {
	return audit.Record{
		TokenID: token.ID, Principal: &audit.Principal{AgentID: token.Agent}, Site: token.Connection.Site, ConnectedBy: token.Connection.Login, Detail: detail,
	}
}

// checkTime is less than a client waits for a refresh.
const checkTime = 20 * time.Second

// errNoConnections means that an agent has left the configuration, or its site, or has lost connect.
var errNoConnections = errors.New("its agent no longer takes connections")

// checkConnection asks whether the connection's person could make it today.
func (w *work) checkConnection(ctx context.Context, token authn.Token) error {
	if !w.controls.Config().Agents[token.Agent].TakesConnection(token.Connection.Site) {
		return errNoConnections
	}
	// Racers share one answer, which takes the site several requests. So it must not depend on the first one's staying.
	_, err, _ := w.operator.checks.Do(token.ID, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTime)
		defer cancel()
		return nil, w.mayConnect(ctx, personOf(token.Connection), token.Agent)
	})
	return err
}

// whyEnded says in a clause why an error ends a connection. It returns "" for one that may pass.
func whyEnded(err error) string {
	switch {
	case errors.Is(err, errNoConnections):
		return errNoConnections.Error()
	case errors.Is(err, grant.ErrReused):
		return "its code or an old refresh token was used again"
	case errors.Is(err, ErrSignInRevoked):
		return "WordPress no longer takes its person's sign-in"
	case errors.Is(err, ErrNotAllowed):
		return "its person may no longer do all that its agent can"
	}
	return ""
}

// endConnection revokes a connection, even if the client hangs up. why is "" where the actor's word is the reason.
func (w *work) endConnection(ctx context.Context, token authn.Token, why string) error {
	ctx = context.WithoutCancel(ctx)
	began := time.Now().Truncate(time.Millisecond)
	token, err := w.state.Tokens.Revoke(ctx, token.ID)
	if err != nil {
		return err
	}
	w.noteEnded(token)
	// Whoever ended it earlier has recorded that.
	if !token.RevokedAt.Before(began) {
		w.recordAfter(connectionRecord(token, endedBecause(why)))
	}
	return nil
}

func endedBecause(why string) string {
	if why == "" {
		return ""
	}
	return "The connection was ended because " + why + "."
}

// signInEnded records the connections that have gone with their person's credential, and has this process obey at once.
func (o *Operator) signInEnded(ctx context.Context, revoked []store.Token) {
	ctx = context.WithoutCancel(ctx)
	// The revocations stand even if this fails, and a log that cannot be written stops the gateway's calls by itself.
	_ = o.do(ctx, Named(control.Gateway), action{name: revokeAction, needs: needsState, act: func(w *work) error {
		for _, row := range revoked {
			w.recordAfter(connectionRecord(authn.FromRow(row), endedBecause(whyEnded(ErrSignInRevoked))))
		}
		_, err := w.state.Tokens.Revoke(ctx, revoked[0].ID)
		return err
	}})
}

// noteEnded has do release the person of a token that has been revoked, if it is a connection.
func (w *work) noteEnded(token authn.Token) {
	if c := token.Connection; c != nil && !slices.Contains(w.disconnected, personOf(c)) {
		w.disconnected = append(w.disconnected, personOf(c))
	}
}

// releaseDisconnected deletes the credentials that only the ended connections needed. Housekeeping makes up for a failure.
func (w *work) releaseDisconnected(ctx context.Context) {
	if len(w.disconnected) == 0 {
		return
	}
	_ = w.operator.open(ctx, needsState, false, func(p opened) error {
		w.opened = p
		for _, person := range w.disconnected {
			w.releasePerson(ctx, person)
		}
		return nil
	})
}

// ReviewConnections ends those connections of an agent that their people could not make today. It asks only about
// the ones that may have a good code or access token, since the next refresh asks about the rest.
func (o *Operator) ReviewConnections(ctx context.Context, agent string) error {
	return o.do(ctx, Named(control.Gateway), action{name: revokeAction, needs: needsControls, act: func(w *work) error {
		rows, err := w.store.Connections(ctx, time.Now())
		verdicts := map[int64]error{}
		for _, row := range rows {
			token, c := authn.FromRow(row), row.Connection
			idle := c.Generation > 0 && time.Since(c.RefreshedAt) > grant.AccessLife
			if token.Agent != agent || idle || !w.controls.Config().Agents[agent].TakesConnection(c.Site) {
				continue
			}
			verdict, known := verdicts[c.PersonID]
			if ctx.Err() != nil {
				return ctx.Err()
			} else if !known {
				verdict = w.checkConnection(ctx, token)
				verdicts[c.PersonID] = verdict
			}
			if why := whyEnded(verdict); why != "" {
				verdict = w.endConnection(ctx, token, why)
			}
			err = cmp.Or(err, verdict)
		}
		return err
	}})
}

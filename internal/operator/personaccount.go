package operator

import (
	"context"

	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/wp/account"
)

// personAccount returns the account of a person's kept credential. None is kept yet, so every person is refused.
func (w *work) personAccount(context.Context, signin.Person) (*account.Account, error) {
	return nil, ErrNotAllowed
}

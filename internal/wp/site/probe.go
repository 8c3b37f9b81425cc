package site

import (
	"context"
	"time"

	"wp-agent-gateway/wprest"
)

// checkTimeout bounds a request that only checks on the site.
const checkTimeout = 10 * time.Second

// Probe makes one small read, to learn whether the site answers as WordPress and takes the user's credential.
func (c *Client) Probe(ctx context.Context) (rejected bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if c.user == nil {
		_, err = c.Ask(ctx, wprest.Get("/wp/v2/statuses", "context", "view"))
		return false, err
	}
	if _, fault := c.checkCredential(ctx); fault != nil {
		return fault.visitor != nil, fault
	}
	return false, nil
}

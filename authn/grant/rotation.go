package grant

import (
	"errors"
	"time"

	"wp-agent-gateway/internal/state/store"
)

// mostRotations bounds how far back a refresh token may be and still have its grace.
const mostRotations = 32

// ErrReused means that a secret has been used before, so that two parties may hold it.
var ErrReused = errors.New("the secret has been used before")

// Advance uses up a secret of that generation, after which the connection's Generation is the one to hand out.
// A refresh token within its grace changes nothing, so that all who race get the same successor.
func Advance(c *store.Connection, generation int64, now time.Time) error {
	behind, kept := c.Generation-generation, int64(len(c.Rotations))
	switch {
	case behind < 0:
		// The store has been restored from a backup, and the client is ahead of it.
		c.Rotations = []int64{now.UnixMilli()}
	case behind == 0:
		c.Rotations = append(c.Rotations[max(kept+1-mostRotations, 0):kept:kept], now.UnixMilli())
	case generation > 0 && behind <= kept && now.Sub(time.UnixMilli(c.Rotations[kept-behind])) <= Grace:
		return nil
	default:
		return ErrReused
	}
	c.Generation = generation + 1
	return nil
}

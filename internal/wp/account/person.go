package account

import (
	"context"
	"maps"
	"slices"
	"time"

	"wp-agent-gateway/ceilingmap"
)

// Person is how a site describes someone who has signed in. In doubt, an agent's user is taken to hold more
// than it shows, so that the gateway checks more. A person's rights permit things, so there doubt counts for nothing.
type Person struct {
	Rules *ceilingmap.Map
	// Began is when the site was asked for its routes and types.
	Began time.Time
	said  ceilingmap.Description
}

// DescribePerson asks the site what the user may do now. It returns earlier, which may be nil, if that is recent and
// the user's rights are still the same. That takes two requests, or four on a network, in place of about ten.
func (a *Account) DescribePerson(ctx context.Context, earlier *Person) (*Person, error) {
	ctx, cancel := context.WithTimeout(ctx, a.site.describeWithin)
	defer cancel()
	if earlier != nil && time.Since(earlier.Began) < a.site.refreshAfter {
		then := earlier.said
		now := ceilingmap.Description{Index: then.Index, Types: then.Types}
		if err := a.identify(ctx, &now); err != nil {
			return nil, err
		}
		if _, err := a.checkCapabilities(ctx, &now, true); err != nil {
			return nil, err
		}
		if now.UserID == then.UserID && now.SuperAdmin == then.SuperAdmin && slices.Equal(now.Roles, then.Roles) && maps.Equal(now.UserCapabilities, then.UserCapabilities) {
			return earlier, nil
		}
	}
	p := &Person{Began: time.Now()}
	var err error
	if p.said, err = a.describe(ctx, true); err != nil {
		return nil, err
	}
	p.Rules, err = a.site.mapOf(p.said)
	return p, err
}

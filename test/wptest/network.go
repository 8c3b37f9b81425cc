package wptest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
)

// Network is WordPress 7 as the main site of a multisite network, with a second site at /second.
//
// Its "administrator" is a super admin. It has three more users: "siteadmin", who has that role
// and no more; "superadmin", who has no role on this site; and "outsider", who administers the second.
const Network Version = "7 multisite"

// OpenNetwork is Open for the [Network], which a process starts on its first use.
func OpenNetwork(t testing.TB) *Site {
	t.Helper()
	return OpenVersion(t, Network)
}

// release is the line of releases whose files the version runs.
func (v Version) release() Version {
	if v == Network || v == Isolated {
		return Latest
	}
	return v
}

// installNetwork turns the seeded site into a network, in the two steps that wp-admin takes.
func (s *Site) installNetwork(ctx context.Context) error {
	load := filepath.Join(s.core, "wp-load.php")
	if _, err := s.php(ctx, nil, s.path("network-install.php"), load); err != nil {
		return err
	}
	if err := os.Rename(s.path("network-config.php"), s.path("network.php")); err != nil {
		return err
	}
	users, err := s.php(ctx, nil, s.path("network-seed.php"), load)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(users, &s.Users); err != nil {
		return fmt.Errorf("the network's installer printed %q: %w", users, err)
	}
	return nil
}

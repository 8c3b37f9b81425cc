package store

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func TestAServersDefaultsCannotLoosenABudgetOrACommit(t *testing.T) {
	db := inPostgres(t, pgtest.URL(t)+"&default_transaction_isolation=repeatable%20read&synchronous_commit=off")
	testkit.Equal(t, "spends", race(t, db, spendUpTo(t, 5)), 5)
	testkit.Equal(t, "synchronous_commit", string(got(db.open(t).blob(t.Context(), "SHOW synchronous_commit"))), "on")
}

func TestOwningTheDatabaseIsPrivilegeEnough(t *testing.T) {
	address := got(url.Parse(pgtest.URL(t)))
	admin, name := got(pgx.Connect(t.Context(), address.String())), address.Path[1:]
	got(admin.Exec(t.Context(), fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'p@ss/word'; ALTER DATABASE %[1]s OWNER TO %[1]s`, name)))
	testkit.Must(t, admin.Close(t.Context()))
	address.User = url.UserPassword(name, "p@ss/word")
	s := inPostgres(t, address.String()).open(t)
	defer lock(t, s, "a")()
	populate(t, s, time.Now())
	testkit.Equal(t, "tokens", count(t, s.db, "tokens"), 1)
}

func TestNoErrorQuotesThePassword(t *testing.T) {
	link := pgtest.NewLink(t, pgtest.URL(t))
	wrong := got(url.Parse(link.URL))
	wrong.User = url.UserPassword(wrong.User.Username(), "hunter2")
	refused := func(address, want string) {
		t.Helper()
		_, err := OpenPostgres(t.Context(), address)
		if testkit.WantError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
	refused(wrong.String(), "password authentication failed")
	refused(wrong.String()+"&connect_timeout=soon&password=hunter2", "check its parameters")
	refused(strings.Replace(wrong.String(), "sslmode=disable", "sslmode=verify-full", 1), "TLS")
	link.Cut()
	refused(wrong.String(), "open the PostgreSQL database")
}

func TestRevocationsAndSuspensionsAreReadWhileCallsHoldEveryConnection(t *testing.T) {
	s := inPostgres(t, pgtest.URL(t)).open(t)
	for range openConnections {
		defer got(s.db.Conn(t.Context())).Close()
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	got(s.TokenRevision(ctx))
	got(s.Revocations(ctx, time.Now()))
	got(s.OutsideRevocations(ctx))
	got(s.SigningKeys(ctx))
	got(s.Suspensions(ctx))
}

func TestAReadOnlyServerIsRefused(t *testing.T) {
	address := pgtest.URL(t)
	inPostgres(t, address).open(t)
	_, err := OpenPostgres(t.Context(), address+"&default_transaction_read_only=on")
	testkit.WantError(t, err, "read only")
}

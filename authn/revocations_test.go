package authn_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

func TestAnotherProcessesTokenWorksAtOnceAndItsRevocationBinds(t *testing.T) {
	in := newInstallation(t)
	server, command := in.open(t), in.open(t)
	signed, token := command.issue(t, "writer")
	server.expect(t, signed, nil)

	// This one has the token both in its cache and in its view, so only Watch can tell it.
	warm := in.open(t)
	warm.expect(t, signed, nil)
	warm.watch(t)

	_, err := command.Revoke(t.Context(), token.ID)
	testkit.Must(t, err)
	server.expect(t, signed, authn.ErrRevoked)
	warm.await(t, signed, authn.ErrRevoked)
	in.open(t).expect(t, signed, authn.ErrRevoked)
}

func TestRevokingBindsItsOwnProcessAtOnceAndKeepsTheFirstTime(t *testing.T) {
	in := newInstallation(t)
	signed, token := in.open(t).issue(t, "writer")
	p := in.open(t)
	p.expect(t, signed, nil)
	token.RevokedAt = in.now()
	for range 2 {
		revoked, err := p.Revoke(t.Context(), token.ID)
		testkit.Must(t, err)
		if !reflect.DeepEqual(revoked, token) {
			t.Errorf("Revoke = %+v, want %+v", revoked, token)
		}
		p.expect(t, signed, authn.ErrRevoked)
		in.advance(time.Second)
	}
}

func TestRecheckSeesARevocationOrAnExpiryAtOnce(t *testing.T) {
	in := newInstallation(t)
	command := in.open(t)
	_, revoked := command.issue(t, "writer")
	_, kept := command.issue(t, "writer")
	p := in.open(t)
	expect := func(id string, want error) {
		t.Helper()
		if token, err := p.Recheck(t.Context(), id); !errors.Is(err, want) || (token == nil) == (err == nil) {
			t.Errorf("Recheck = %v, %v; want the error %v", token, err, want)
		}
	}
	_, err := command.Revoke(t.Context(), revoked.ID)
	testkit.Must(t, err)
	expect(revoked.ID, authn.ErrRevoked)
	expect(kept.ID, nil)
	expect("tok_unknown", authn.ErrInvalid)
	in.advance(time.Hour)
	expect(kept.ID, authn.ErrExpired)
	p.store.broken.Store(true)
	expect(kept.ID, authn.ErrUnavailable)
}

func TestRevokingAnUnknownIDFailsWithoutQuotingIt(t *testing.T) {
	p := newInstallation(t).open(t)
	signed, _ := p.issue(t, "writer")
	for _, id := range []string{"", "tok_%", "' OR 1=1 --", signed} {
		if _, err := p.Revoke(t.Context(), id); !errors.Is(err, store.ErrUnknownToken) || err.Error() != store.ErrUnknownToken.Error() {
			t.Errorf("Revoke(%q) = %v", id, err)
		}
	}
	p.expect(t, signed, nil)
}

func TestRevokingAnAgentSparesOtherAgentsAndLaterTokens(t *testing.T) {
	in := newInstallation(t)
	command := in.open(t)
	_, earlier := command.issue(t, "writer")
	_, err := command.Revoke(t.Context(), earlier.ID)
	testkit.Must(t, err)
	first, firstToken := command.issue(t, "writer")
	in.advance(time.Millisecond)
	second, secondToken := command.issue(t, "writer")
	other, _ := command.issue(t, "reader")

	p := in.open(t)
	p.expect(t, first, nil)
	revoked, err := command.store.RevokeAgentTokens(t.Context(), "writer", in.now())
	testkit.Must(t, err)
	if len(revoked) != 2 || revoked[0].ID != firstToken.ID || revoked[1].ID != secondToken.ID {
		t.Errorf("RevokeAgentTokens = %+v", revoked)
	}
	later, _ := p.issue(t, "writer") // in the same millisecond
	p.watch(t)
	p.await(t, first, authn.ErrRevoked)
	p.expect(t, second, authn.ErrRevoked)
	p.expect(t, other, nil)
	p.expect(t, later, nil)
}

func TestAStaleViewRefusesEveryTokenAndRecoversAlone(t *testing.T) {
	in := newInstallation(t)
	warm, _ := in.open(t).issue(t, "writer")
	p := in.open(t)
	p.expect(t, warm, nil)
	cold, _ := p.issue(t, "writer")

	p.store.broken.Store(true)
	p.watch(t)
	in.advance(5 * time.Second)
	p.expect(t, warm, nil)
	p.expect(t, cold, authn.ErrUnavailable)
	testkit.Must(t, p.Err())

	in.advance(time.Millisecond)
	p.expect(t, warm, authn.ErrUnavailable)
	testkit.Within(t, patience, "the store's failure", func() bool { return errors.Is(p.Err(), errDisk) })
	if err := p.Err(); !errors.Is(err, authn.ErrUnavailable) || !errors.Is(err, errDisk) {
		t.Fatalf("Err = %v, want ErrUnavailable with its cause", err)
	}

	p.store.broken.Store(false)
	p.await(t, warm, nil)
	testkit.Must(t, p.Err())
}

func TestAGatewayWhoseDatabaseIsReplacedStopsTrustingIt(t *testing.T) {
	in := newInstallation(t)
	signed, _ := in.open(t).issue(t, "writer")
	p := in.open(t)
	p.expect(t, signed, nil)

	replacement := filepath.Join(in.dir, "backup")
	testkit.Must(t, os.WriteFile(replacement, nil, 0o600))
	testkit.Must(t, os.Rename(replacement, filepath.Join(in.dir, store.FileName)))
	in.advance(6 * time.Second)
	unexplained := p.Err().Error()
	p.watch(t)
	testkit.Within(t, patience, "the cause", func() bool { return p.Err() == nil || p.Err().Error() != unexplained })
	testkit.WantError(t, p.Err(), "replaced while in use")
	p.expect(t, signed, authn.ErrUnavailable)
}

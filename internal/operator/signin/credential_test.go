package signin_test

import (
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestSessionsShareOneCredentialThatEndsWithTheLast(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	phone, laptop := r.SignIn(t, "editor"), r.SignIn(t, "editor")
	r.want(1, 1)
	r.is(phone.Follow(t, phone.Post(t, "/console/signout")), 401, "Sign in with WordPress")
	testkit.Equal(t, "signed in", [2]bool{r.signedIn(phone), r.signedIn(laptop)}, [2]bool{false, true})
	r.want(1, 1)
	r.is(laptop.Post(t, "/console/signout"), 303)
	r.want(0, 0)
}

package authn_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/test/testkit"
)

func TestATokenIsVerifiedAndListedAsItWasIssued(t *testing.T) {
	in := newInstallation(t)
	p := in.open(t)
	var issued []authn.Token
	for _, only := range [][]string{nil, {}, {"edit_posts", `a,"b"`}} {
		signed, token, err := p.Issue(t.Context(), authn.Request{Agent: "writer", TTL: time.Hour, Only: only, Label: "Zoë's job"})
		testkit.Must(t, err)
		want := authn.Token{
			ID: token.ID, Agent: "writer", KeyID: "k1", Label: "Zoë's job", Only: only,
			IssuedAt: in.now(), ExpiresAt: in.now().Add(time.Hour),
		}
		verified, err := in.open(t).Verify(t.Context(), signed)
		testkit.Must(t, err)
		if !reflect.DeepEqual(token, want) || !reflect.DeepEqual(*verified, want) {
			t.Errorf("issued %#v\nverified %#v\nwant %#v", token, *verified, want)
		}
		if !regexp.MustCompile(`^tok_[a-z2-7]{16}$`).MatchString(token.ID) {
			t.Errorf("the id %q is not safe to type as an argument", token.ID)
		}
		issued = append(issued, token)
		in.advance(time.Second)
	}
	listed, err := p.List(t.Context())
	testkit.Must(t, err)
	if !reflect.DeepEqual(listed, issued) {
		t.Errorf("List = %#v, want %#v", listed, issued)
	}
}

func TestABadRequestIssuesNothing(t *testing.T) {
	p := newInstallation(t).open(t)
	for name, row := range map[string]struct {
		change func(*authn.Request)
		want   string
	}{
		"no agent":                {func(r *authn.Request) { r.Agent = "" }, "name of an agent"},
		"no lifetime":             {func(r *authn.Request) { r.TTL = 0 }, "at least a second"},
		"a negative lifetime":     {func(r *authn.Request) { r.TTL = -time.Hour }, "at least a second"},
		"a label of two lines":    {func(r *authn.Request) { r.Label = "a\nb" }, "one line"},
		"a terminal escape":       {func(r *authn.Request) { r.Label = "\x1b[2J" }, "control characters"},
		"a long label":            {func(r *authn.Request) { r.Label = strings.Repeat("é", 201) }, "at most 200"},
		"an empty capability":     {func(r *authn.Request) { r.Only = []string{"read", ""} }, "name of a capability"},
		"a capability not UTF-8":  {func(r *authn.Request) { r.Only = []string{"\xff"} }, "name of a capability"},
		"too large to be checked": {func(r *authn.Request) { r.Only = slices.Repeat([]string{"edit_posts"}, 300) }, "limit of 4096"},
	} {
		t.Run(name, func(t *testing.T) {
			request := authn.Request{Agent: "writer", TTL: time.Hour}
			row.change(&request)
			_, _, err := p.Issue(t.Context(), request)
			testkit.WantError(t, err, row.want)
		})
	}
	if tokens, err := p.List(t.Context()); err != nil || len(tokens) != 0 {
		t.Errorf("List = %v, %v; want nothing", tokens, err)
	}
}

func TestAnAuthorityNeedsAnIssuerKeysAndAStore(t *testing.T) {
	in := newInstallation(t)
	db := in.open(t).store
	for _, opts := range []authn.Options{
		{Keys: in.readKeys, Store: db},
		{Issuer: "here", Store: db},
		{Issuer: "here", Keys: in.readKeys},
		{Issuer: "here", Keys: (&installation{keys: []authn.Key{{ID: "empty"}}}).readKeys, Store: db},
		{Issuer: "here", Keys: (&installation{keys: []authn.Key{newKey(t, "")}}).readKeys, Store: db},
		{Issuer: "here", Keys: new(installation).readKeys, Store: db},
	} {
		_, err := authn.New(t.Context(), opts)
		testkit.WantError(t, err, "needs")
	}
}

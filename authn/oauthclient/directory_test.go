package oauthclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestOnlyAddressesOfThePublicInternetArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "11.22.33.44 100.63.255.255 100.128.0.0 172.32.0.1 223.255.255.255 ::ffff:11.22.33.44 64:ff9b::11.22.33.44 2a00:1::1",
		false: `0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 169.254.0.1 172.16.0.1 172.31.255.255 192.0.0.1 192.0.2.1
			192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1 64:ff9b::10.0.0.1
			64:ff9b::127.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:a00:1::1 2002:7f00:1:: fc00::1 fd12::1 fe80::1 fe80::1%lo fec0::1 ff02::1 2a00:1::1%lo`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("IsPublic(%s) is %v", address, !want)
			}
		}
	}
	if IsPublic(netip.Addr{}) {
		t.Error("no address is public")
	}
}

func TestAHostWithoutAPublicAddressIsNeverDialled(t *testing.T) {
	r := newRig(t)
	r.serve(documentURL, document(""))
	for _, answers := range [][]string{{"127.0.0.1"}, {"::ffff:127.0.0.1", "::1"}, {"64:ff9b::127.0.0.1"}, {"2002:7f00:1::"}, nil} {
		r.with(func() { r.answers = answers })
		r.pass(retryAfter)
		_, err := r.Find(t.Context(), documentURL)
		refused(t, err, InvalidClient, "no public address")
	}
	for _, id := range []string{r.server.URL + "/client.json", "https://[::1]/client.json", "https://[::ffff:127.0.0.1]/client.json"} {
		_, err := r.Find(t.Context(), id)
		refused(t, err, InvalidClient, "no public address")
	}
	if len(r.dialled) > 0 {
		t.Errorf("dialled %v", r.dialled)
	}
}

func TestTheMachinesOwnNetworkIsGuardedToo(t *testing.T) {
	r := newRig(t)
	d := NewDirectory(Options{Documents: func() bool { return true }, Network: Network{Roots: r.options.Network.Roots}})
	_, err := d.Find(t.Context(), r.server.URL+"/client.json")
	refused(t, err, InvalidClient, "no public address")
	if r.requests > 0 || d.files.client.Transport.(*http.Transport).Proxy != nil {
		t.Errorf("the server got %d requests, or there is a proxy", r.requests)
	}
}

func TestTheAddressThatWasCheckedIsTheOneDialled(t *testing.T) {
	r := newRig(t)
	r.answers = []string{"127.0.0.1", "::ffff:" + public}
	r.serve(documentURL, document(`, "client_name": "App"`))
	c, err := r.Find(t.Context(), documentURL)
	if err != nil || c.Name != "App" || Publisher(c.ID) != "example.com" {
		t.Fatalf("got %+v, %v", c, err)
	}
	if r.lookups != 1 || !slices.Equal(r.dialled, []string{public + ":443"}) {
		t.Errorf("%d look-ups, and dialled %v", r.lookups, r.dialled)
	}
}

func TestABadDocumentIsRefusedWithItsCause(t *testing.T) {
	r := newRig(t)
	r.serve("https://example.com/elsewhere", document(""))
	for cause, body := range map[string]string{
		"is not the address":      strings.Replace(document(""), "client.json", "client.json?", 1),
		"not a JSON object":       "<html>",
		"16 KiB":                  document(strings.Repeat(" ", MaxMetadataBytes)),
		"none or private_key_jwt": document(`, "token_endpoint_auth_method": "client_secret_post", "client_secret": "x"`),
		"redirect_uris":           `{"client_id": "` + documentURL + `"}`,
	} {
		r.serve(documentURL, body)
		r.pass(maxFresh)
		_, err := r.Find(t.Context(), documentURL)
		refused(t, err, InvalidClient, cause)
	}
	r.handle(documentURL, http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP)
	r.pass(maxFresh)
	_, err := r.Find(t.Context(), documentURL)
	refused(t, err, InvalidClient, "redirect, which is not followed")
	if r.requests != 6 {
		t.Errorf("%d requests, want 6", r.requests)
	}
}

func TestAnIDThatCannotBeFetchedOrStoredIsRefusedAtOnce(t *testing.T) {
	r := newRig(t)
	for id, cause := range map[string]string{
		"": "missing", "client_unknown": "not registered", "a\x00\xff": "not registered",
		"http://example.com/c": "https://", "file:///c": "https://", "https://example.com": "must have a path", "https://example.com/": "must have a path",
		"https://example.com/a/%2e%2e/c": "must have a path", "https://example.com/c#": "fragment", "https://u@example.com/c": "user name",
	} {
		_, err := r.Find(t.Context(), id)
		refused(t, err, InvalidClient, cause)
	}
	r.documents = false
	_, err := r.Find(t.Context(), documentURL)
	refused(t, err, InvalidClient, "must register")
	if r.lookups > 0 {
		t.Errorf("%d look-ups", r.lookups)
	}
}

func TestADocumentIsKeptAndOutlastsItsHostsOutage(t *testing.T) {
	r := newRig(t)
	find := func(after time.Duration, requests int) error {
		t.Helper()
		r.pass(after)
		_, err := r.Find(t.Context(), documentURL)
		if r.requests != requests {
			t.Errorf("%d requests, want %d", r.requests, requests)
		}
		return err
	}
	r.handle(documentURL, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=99999999999")
		_, _ = io.WriteString(w, document(""))
	})
	err := errors.Join(find(0, 1), find(maxFresh-time.Second, 1), find(time.Second, 2))
	r.handle(documentURL, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	if err := errors.Join(err, find(maxFresh, 3), find(time.Second, 3)); err != nil {
		t.Fatal(err)
	}
	if err := find(maxStale, 4); !errors.Is(err, ErrUnavailable) {
		t.Errorf("after a day's outage: %v", err)
	}
	r.serve(documentURL, document(""))
	if err := find(retryAfter, 5); err != nil {
		t.Fatal(err)
	}
	r.handle(documentURL, http.NotFound)
	refused(t, find(minFresh, 6), InvalidClient, "status 404")
}

func TestFetchesAreSharedAndFewAtOnce(t *testing.T) {
	r := newRig(t)
	r.files.client.Timeout = 0 // so that a slow machine changes nothing
	arrived, release := make(chan struct{}), make(chan struct{})
	r.handle(documentURL, func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-release
	})
	var finding sync.WaitGroup
	for i := range maxFetching {
		for range 3 {
			finding.Go(func() { _, _ = r.Find(t.Context(), fmt.Sprint(documentURL, "?", i)) })
		}
		<-arrived
	}
	if _, err := r.Find(t.Context(), documentURL); !errors.Is(err, ErrUnavailable) {
		t.Errorf("one fetch too many: %v", err)
	}
	close(release)
	finding.Wait()
	if r.requests != maxFetching {
		t.Errorf("%d requests, want %d", r.requests, maxFetching)
	}
}

func TestTheCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	r := newRig(t)
	r.serve(documentURL, document(""))
	for i := range 2 * maxCached {
		if _, err := r.Find(t.Context(), documentURL); err != nil {
			t.Fatal(err)
		}
		r.pass(time.Millisecond)
		_, _ = r.Find(t.Context(), fmt.Sprint("https://127.0.0.1/", i))
	}
	if kept := len(r.files.cached); kept > maxCached || r.requests != 1 {
		t.Errorf("%d files kept, after %d requests", kept, r.requests)
	}
}

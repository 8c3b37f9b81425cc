package strangers

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestOneAddressCannotUseUpTheRateForAll(t *testing.T) {
	l, now := New(Rate{time.Second, 2}, Rate{time.Second, 5}), time.Now()
	allowed := func(address string) (n int) {
		for range 10 {
			if l.allowAt(netip.MustParseAddr(address), now) {
				n++
			}
		}
		return n
	}
	testkit.Equal(t, "at once", []int{allowed("192.0.2.1"), allowed("192.0.2.2"), allowed("192.0.2.3"), allowed("192.0.2.4")}, []int{2, 2, 1, 0})
	now = now.Add(time.Second)
	testkit.Equal(t, "a second later", allowed("192.0.2.4"), 1)
}

func TestOnlyAProxyIsBelievedAboutItsClient(t *testing.T) {
	for _, row := range [][3]string{
		{"192.0.2.1:1", "198.51.100.7", "192.0.2.1"},
		{"10.0.0.1:1", "203.0.113.9, 198.51.100.7", "198.51.100.7"},
		{"[::1]:1", "2001:db8::1:2", "2001:db8::"},
		{"127.0.0.1:1", "unknown", "127.0.0.1"},
	} {
		r := &http.Request{RemoteAddr: row[0], Header: http.Header{"X-Forwarded-For": {row[1]}}}
		testkit.Equal(t, row[0], addressOf(r).String(), row[2])
	}
}

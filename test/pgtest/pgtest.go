// Package pgtest gives tests a real PostgreSQL: one server for each test binary,
// started on first use and on loopback, and a database for each test.
package pgtest

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/test/testkit"
)

var shared = sync.OnceValues(start)

// URL makes an empty database that lasts as long as the test, and returns its address, with a password.
func URL(tb testing.TB) string {
	tb.Helper()
	s := running(tb)
	name := "test_" + strings.ToLower(rand.Text())
	testkit.Must(tb, s.exec("CREATE DATABASE "+name))
	tb.Cleanup(func() {
		if err := s.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			tb.Error(err)
		}
	})
	database := s.url
	database.Path = "/" + name
	return database.String()
}

func running(tb testing.TB) *server {
	tb.Helper()
	s, err := shared()
	if err != nil {
		tb.Fatalf("start PostgreSQL: %v", err)
	}
	return s
}

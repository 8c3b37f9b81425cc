// Package wptest runs real WordPress (nginx, PHP-FPM, MariaDB) on loopback, for tests and the demo.
//
// A site's servers die with the process that started them, and all that it can change lies in one
// private temporary directory. A test that opens a site has it to itself, in the seeded state. A
// missing program is an error that names the remedy, never a skipped test.
//
// Every site has a user for each core role, whose login is the role; a "book" post type; the routes
// and abilities of site/fixtures.php; and the objects of site/seed.php.
package wptest

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Version names a line of WordPress releases.
type Version string

// The versions that scripts/setup unpacks.
const (
	Latest Version = "7"
	V68    Version = "6.8"
	V61    Version = "6.1"
)

// siteVariable holds a site's directory for its PHP, and a list of them for test processes to choose from.
const siteVariable = "WPTEST_SITE"

// User is a WordPress user with an application password.
type User struct {
	ID              int64
	Login, Password string
}

// Site is a running WordPress.
type Site struct {
	URL     string          // without a trailing slash
	Version string          // as WordPress reports it, such as "6.8.3"
	Users   map[string]User // by role
	// IDs holds held_comment, and {own,others}_{draft,publish,private}_{post,page,book}.
	// "own" is the administrator's and "others" the editor's.
	IDs map[string]int64

	dir     string
	core    string // WordPress's own files, shared between sites
	seeded  map[string]tableState
	db      *sql.DB
	servers []*Process // none when another process started the site
}

// Stop ends the servers of a site that Start returned, and removes its files.
func (s *Site) Stop() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	for _, server := range slices.Backward(s.servers) {
		kill(server)
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// Expand replaces {own_draft_post} and the other names in IDs with their ids.
func (s *Site) Expand(text string) string {
	for name, id := range s.IDs {
		text = strings.ReplaceAll(text, "{"+name+"}", strconv.FormatInt(id, 10))
	}
	return text
}

func (s *Site) path(elem ...string) string {
	return filepath.Join(s.dir, filepath.Join(elem...))
}

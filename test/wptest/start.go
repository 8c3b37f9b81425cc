package wptest

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"text/template"

	"github.com/go-json-experiment/json"
)

//go:embed site
var siteFiles embed.FS

// Start installs and seeds a new site. The context bounds the start alone; Stop ends the site.
func Start(ctx context.Context, v Version) (*Site, error) {
	core, err := findWordPress(v.release())
	if err != nil {
		return nil, err
	}
	programs, err := findPrograms(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "wptest-")
	if err != nil {
		return nil, err
	}
	s := &Site{dir: dir, core: core}
	if err := s.start(ctx, v, programs); err != nil {
		return nil, errors.Join(fmt.Errorf("starting WordPress %s: %w", v, err), s.Stop())
	}
	return s, nil
}

func (s *Site) start(ctx context.Context, v Version, programs programs) error {
	// The port stays reserved until nginx is about to take it.
	reserved, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer reserved.Close()
	address := reserved.Addr().String()
	s.URL = "http://" + address

	if v == Isolated {
		if err := s.copyCore(); err != nil {
			return err
		}
	}
	if err := s.writeFiles(address, v); err != nil {
		return err
	}
	if err := s.startDatabase(ctx, programs.mariadb); err != nil {
		return err
	}
	if err := s.install(ctx); err != nil {
		return err
	}
	if v == Network {
		if err := s.installNetwork(ctx); err != nil {
			return err
		}
	}
	if err := s.serve(ctx, "php-fpm", "unix", s.path("fpm.sock"),
		programs.fpm, "--allow-to-run-as-root", "-y", s.path("fpm.conf"), "-c", s.path("php.ini")); err != nil {
		return err
	}
	reserved.Close()
	if err := s.serve(ctx, "nginx", "tcp", address, programs.nginx, "-e", "stderr", "-c", s.path("nginx.conf")); err != nil {
		return err
	}
	if err := s.warmUp(ctx); err != nil {
		return err
	}
	return s.keepSeeded(ctx)
}

func (s *Site) writeFiles(address string, v Version) error {
	files, err := template.ParseFS(siteFiles, "site/*")
	if err != nil {
		return err
	}
	values := map[string]any{"Dir": s.dir, "Core": s.core, "Address": address, "Root": os.Geteuid() == 0, "Isolated": v == Isolated}
	for _, file := range files.Templates() {
		var text bytes.Buffer
		if err := file.Execute(&text, values); err != nil {
			return err
		}
		if err := os.WriteFile(s.path(file.Name()), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return errors.Join(os.Mkdir(s.path("db"), 0o700), os.Mkdir(s.path("tmp"), 0o700), s.restoreContent())
}

func (s *Site) startDatabase(ctx context.Context, mariadb string) error {
	// Without grant tables the server starts from an empty directory. Its only door is a socket
	// that just this user can reach, and nothing in it has to survive a crash.
	args := []string{
		"--no-defaults", "--skip-networking", "--skip-grant-tables",
		"--datadir=" + s.path("db"), "--tmpdir=" + s.path("tmp"), "--socket=" + s.path("db.sock"),
		"--debug-no-sync", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0",
		"--innodb-log-file-size=16M", "--innodb-stats-persistent=0", "--innodb-file-per-table=0",
		"--character-set-server=utf8mb4",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	// A directory under the data directory is a database.
	if err := errors.Join(os.Mkdir(s.path("db", "wp"), 0o700), os.Mkdir(s.path("db", "seeded"), 0o700)); err != nil {
		return err
	}
	if err := s.serve(ctx, "mariadb", "unix", s.path("db.sock"), mariadb, args...); err != nil {
		return err
	}
	return s.connect()
}

func (s *Site) install(ctx context.Context) error {
	described, err := s.php(ctx, nil, s.path("seed.php"), filepath.Join(s.core, "wp-load.php"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(described, s); err != nil {
		return fmt.Errorf("the installer printed %q: %w", described, err)
	}
	return nil
}

// warmUp fills the opcode cache, and gets WordPress to store now, as part of the seeded state, what it
// stores on first use: a password's last use, a fallback menu, global styles, widget settings.
func (s *Site) warmUp(ctx context.Context) error {
	type visit struct{ role, target string }
	visits := []visit{{"", "/"}, {"administrator", "/wp-json/wp/v2/themes"}, {"administrator", "/wp-json/wp/v2/widgets"}}
	for role := range s.Users {
		visits = append(visits, visit{role, "/wp-json/wp/v2/users/me"})
	}
	for _, v := range visits {
		reply, err := s.send(ctx, v.role, http.MethodGet, v.target, "", nil)
		if err != nil {
			return err
		}
		if reply.Status != http.StatusOK {
			return fmt.Errorf("GET %s as %q: status %d: %s\n%s", v.target, v.role, reply.Status, reply.Body, s.log("php-fpm"))
		}
	}
	return nil
}

// Isolated is the latest WordPress, for plugins that nobody here has read. Its PHP has no function that opens a
// connection, sends mail or starts a program, and it has its own copy of WordPress's files. It is no sandbox for hostile code.
const Isolated Version = "isolated"

func (s *Site) copyCore() error {
	// WordPress's files link to libraries beside them.
	share := s.path("share")
	if err := os.CopyFS(share, os.DirFS(filepath.Dir(s.core))); err != nil {
		return err
	}
	s.core = filepath.Join(share, filepath.Base(s.core))
	return nil
}

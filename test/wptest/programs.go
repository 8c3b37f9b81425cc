package wptest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const remedy = "run scripts/setup to install it"

type programs struct{ mariadb, fpm, nginx string }

func findPrograms(ctx context.Context) (programs, error) {
	version, err := exec.CommandContext(ctx, "php", "-r", `echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;`).Output()
	if err != nil {
		return programs{}, fmt.Errorf("php does not run (%w): %s", err, remedy)
	}
	mariadb, noMariaDB := findProgram("mariadbd")
	fpm, noFPM := findProgram("php-fpm"+string(version), "php-fpm")
	nginx, noNginx := findProgram("nginx")
	return programs{mariadb, fpm, nginx}, errors.Join(noMariaDB, noFPM, noNginx)
}

// findProgram also looks in /usr/sbin, which Debian leaves out of an ordinary user's PATH.
func findProgram(names ...string) (string, error) {
	for _, name := range names {
		for _, candidate := range []string{name, "/usr/sbin/" + name} {
			if path, err := exec.LookPath(candidate); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is missing: %s", names[0], remedy)
}

func findWordPress(v Version) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	core := filepath.Join(cache, "wp-agent-gateway", "wordpress", string(v), "usr", "share", "wordpress")
	if _, err := os.Stat(core); err != nil {
		return "", fmt.Errorf("WordPress %s is missing (%w): %s", v, err, remedy)
	}
	return core, nil
}

// php runs the PHP command line against this site and returns its standard output.
func (s *Site) php(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	// Compiling WordPress is most of a command's time, so the compiled files are kept with the site.
	args = append([]string{
		"-c", s.path("php.ini"), "-d", "error_log=",
		"-d", "opcache.enable_cli=1", "-d", "opcache.file_cache_only=1", "-d", "opcache.file_cache=" + s.dir,
	}, args...)
	cmd := exec.CommandContext(ctx, "php", args...) //nolint:gosec // the arguments are this site's own files
	cmd.Env = append(os.Environ(), siteVariable+"="+s.dir, "WPTEST_URL="+s.URL)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("php: %w\n%s%s", err, &stderr, stdout)
	}
	return stdout, nil
}

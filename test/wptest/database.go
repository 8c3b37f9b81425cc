package wptest

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func (s *Site) connect() error {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "unix", s.path("db.sock"), "wp"
	config.InterpolateParams = true
	config.Params = map[string]string{"sql_mode": "''", "lock_wait_timeout": "30"} // WordPress stores zero dates
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	s.db = sql.OpenDB(connector)
	return nil
}

// Query asks the site's database, whose tables start with "wp_". NULL comes back as "".
func (s *Site) Query(ctx context.Context, query string, args ...any) ([][]string, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var result [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

// SetLoginPassword gives a user a password for wp-login.php, as an MD5 hash, which WordPress still takes.
// It leaves alone a user who has logged in, since a new hash would end that login.
func (s *Site) SetLoginPassword(ctx context.Context, login, password string) error {
	_, err := s.Query(ctx, `UPDATE wp_users SET user_pass = MD5(?) WHERE user_login = ?
		AND ID NOT IN (SELECT user_id FROM wp_usermeta WHERE meta_key = 'session_tokens')`, password, login)
	return err
}

func (s *Site) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// dump returns every table's rows.
func (s *Site) dump(ctx context.Context) (map[string][][]string, error) {
	names, err := s.Query(ctx, "SHOW TABLES")
	if err != nil {
		return nil, err
	}
	tables := map[string][][]string{}
	for _, name := range names {
		if tables[name[0]], err = s.Query(ctx, "SELECT * FROM "+quoted(name[0])); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

var (
	// Options that WordPress writes while it merely serves a read.
	cacheOption = regexp.MustCompile(`^(_(site_)?transient_.*|cron|rewrite_rules)$`)
	// What WP_Application_Passwords::record_application_password_usage writes, serialised.
	passwordUsage = regexp.MustCompile(`s:\d+:"last_(used|ip)";[^;]*;`)
)

func (s *Site) fingerprint(ctx context.Context) (string, error) {
	tables, err := s.dump(ctx)
	if err != nil {
		return "", err
	}
	tables["wp_options"] = slices.DeleteFunc(tables["wp_options"], func(row []string) bool {
		return cacheOption.MatchString(row[1])
	})
	if networkOptions, ok := tables["wp_sitemeta"]; ok {
		tables["wp_sitemeta"] = slices.DeleteFunc(networkOptions, func(row []string) bool { return cacheOption.MatchString(row[2]) })
	}
	for _, row := range tables["wp_usermeta"] {
		if row[2] == "_application_passwords" {
			row[3] = passwordUsage.ReplaceAllString(row[3], "")
		}
	}
	var digests [][]string
	for name, rows := range tables {
		digests = append(digests, []string{name, digest(rows)})
	}
	return digest(digests), nil
}

// digest hashes rows, whatever their order.
func digest(rows [][]string) string {
	slices.SortFunc(rows, slices.Compare)
	hash := sha256.New()
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(hash, "%d:%s", len(cell), cell)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func quoted(table string) string {
	return "`" + strings.ReplaceAll(table, "`", "``") + "`"
}

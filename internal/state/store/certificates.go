package store

import (
	"context"
	"time"
)

// CertificateFile is something that the ACME client keeps: a certificate, a key, an account or a challenge.
type CertificateFile struct {
	Path       string
	Sealed     []byte
	ModifiedAt time.Time
}

// PutCertificateFile adds or replaces a file.
func (s *Store) PutCertificateFile(ctx context.Context, file CertificateFile) error {
	return s.run(ctx, `INSERT INTO certificate_files (path, sealed, modified_at) VALUES ($1, $2, $3)
		ON CONFLICT (path) DO UPDATE SET sealed = excluded.sealed, modified_at = excluded.modified_at`,
		file.Path, file.Sealed, file.ModifiedAt.UnixMilli())
}

// atOrUnder is not LIKE, to which "_" and "%" in a path would be wildcards.
const atOrUnder = `path = $1 OR substr(path, 1, length($1) + 1) = $1 || '/'`

// CertificateFiles returns the file at path and those under it.
func (s *Store) CertificateFiles(ctx context.Context, path string) ([]CertificateFile, error) {
	files, err := collect(ctx, s.db, func(file *CertificateFile) []any {
		return []any{&file.Path, &file.Sealed, millis{&file.ModifiedAt}}
	}, `SELECT path, sealed, modified_at FROM certificate_files WHERE `+atOrUnder, path)
	return files, failedTo("read the certificates", err)
}

// DeleteCertificateFiles deletes the file at path and those under it.
func (s *Store) DeleteCertificateFiles(ctx context.Context, path string) error {
	return s.run(ctx, `DELETE FROM certificate_files WHERE `+atOrUnder, path)
}

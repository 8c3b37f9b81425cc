package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state/store"
)

// auditIDFileName lies beside the audit directory, so that it outlasts the removal of all of that.
// It is also the sign that a state directory has been used.
const auditIDFileName = "audit-id"

// OpenAudit starts a chain whose head the store keeps. Close it before the state.
func (s *State) OpenAudit(options audit.Options) (log *audit.Log, err error) {
	if options.Directory, err = s.auditID(); err != nil {
		return nil, err
	}
	options.KeepHead = func(ctx context.Context, h audit.Head) error { return s.Store.KeepHead(ctx, store.Head(h)) }
	return audit.Open(s.AuditDir, s.AuditKey, options)
}

// VerifyAudit checks this directory's log against its stored heads, and returns those of other replicas too.
func (s *State) VerifyAudit(ctx context.Context) (summary audit.Summary, others []audit.Head, err error) {
	rows, err := s.Store.Heads(ctx)
	if err != nil {
		return summary, nil, err
	}
	heads := make([]audit.Head, len(rows))
	for i, row := range rows {
		heads[i] = audit.Head(row)
	}
	if s.Replicated {
		id, err := s.auditID()
		if err != nil {
			return summary, nil, err
		}
		if heads, others, err = audit.HeadsOf(s.AuditDir, id, heads); err != nil {
			return summary, nil, err
		}
	}
	summary, err = audit.Verify(s.AuditDir, s.AuditKey, heads...)
	return summary, others, err
}

// auditID tells this audit directory from other replicas', which a SQLite state gets when it is moved.
// If two processes make it at once, the chains made under the overwritten id still count as this directory's, since they are in it.
func (s *State) auditID() (string, error) {
	path := filepath.Join(filepath.Dir(s.AuditDir), auditIDFileName)
	kept, err := os.ReadFile(path)
	if id := strings.TrimSpace(string(kept)); id != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return id, err
	}
	host, _ := os.Hostname() // It only helps a person to know the replica.
	id := host + "-" + rand.Text()[:12]
	if err := os.WriteFile(path, []byte(id+"\n"), 0o600); err != nil {
		return "", fmt.Errorf("name the audit directory: %w", err)
	}
	return id, nil
}

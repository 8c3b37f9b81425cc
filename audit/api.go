// Package audit keeps the record of every call.
package audit

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

type Options struct {
	UnauthenticatedPerSecond int
	Now                      func() time.Time
	OnFailure                func(error)
}
type Log struct{}
type Path []string
type Filter struct {
	Agent    string
	Since    time.Time
	Decision Decision
}
type Entry struct {
	Record
	Line []byte
}
type Summary struct {
	Chains, Files, Records int
	Torn                   []string
}

func Open(dir string, key []byte, opts Options) (*Log, error) { return nil, errors.ErrUnsupported }
func (l *Log) Append(Record) error                            { return errors.ErrUnsupported }
func (l *Log) Commit(...Record) error                         { return errors.ErrUnsupported }
func (l *Log) AppendUnauthenticated(Record) error             { return errors.ErrUnsupported }
func (l *Log) Err() error                                     { return errors.ErrUnsupported }
func (l *Log) Close() error                                   { return errors.ErrUnsupported }
func Redact(params map[string]jsontext.Value, sensitive []Path, limit int) (redacted jsontext.Value, changed bool) {
	return jsontext.Value("{}"), true
}
func SensitivePaths(root string, schema jsontext.Value, declared []string) []Path { return nil }
func List(ctx context.Context, dir string, f Filter) iter.Seq2[Entry, error] {
	return func(y func(Entry, error) bool) { y(Entry{}, errors.ErrUnsupported) }
}
func Follow(ctx context.Context, dir string, f Filter) iter.Seq2[Entry, error] {
	return List(ctx, dir, f)
}
func Verify(dir string, key []byte) (Summary, error) { return Summary{}, errors.ErrUnsupported }

package audit

import (
	"context"
	"maps"
	"time"
)

// ReadOn calls visit, oldest first and until it returns false, for the records that lie
// past an offset in each file, and moves the offsets, which are keyed by file name. It
// passes over what it cannot read, which Verify reports.
func ReadOn(ctx context.Context, dir string, offsets map[string]int64, visit func(Record) bool) {
	r := readerAt(dir, offsets, func(record Record, _ []byte, err error) bool { return err != nil || visit(record) })
	r.ReadNew(ctx)
	maps.Insert(offsets, r.Offsets)
}

func readerAt(dir string, offsets map[string]int64, yield func(Record, []byte, error) bool) *Reader[Record] {
	r := &Reader[Record]{Dir: dir, Yield: yield, Decode: func(line []byte) (Record, time.Time, error) {
		record, err := Parse(line)
		return record, record.Time, err
	}}
	r.SkipTo(offsets)
	return r
}

package conns

import "encoding/binary"

const (
	recordHeaderSize = 5
	// maxRecord is the largest TLS record, of RFC 5246.
	maxRecord = 18 << 10
)

// records follows the TLS records in what a client sends. No parser sees any of a record before it has all come.
type records struct {
	header [recordHeaderSize]byte
	// got is how much of the current record has come.
	got int
}

// ended takes the next bytes, and returns the whole size of the records that end in them.
func (r *records) ended(next []byte) (bytes int) {
	for len(next) > 0 {
		if r.got < recordHeaderSize {
			n := copy(r.header[r.got:], next)
			r.got += n
			next = next[n:]
			if r.got < recordHeaderSize {
				break
			}
		}
		size := recordHeaderSize + int(binary.BigEndian.Uint16(r.header[3:]))
		n := min(size-r.got, len(next))
		r.got += n
		next = next[n:]
		if r.got == size {
			bytes += size
			r.got = 0
		}
	}
	return bytes
}

package inflight

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
)

// ErrTooLong is the error of [ReadAll] for text past its limit.
var ErrTooLong = errors.New("the text is longer than its limit")

const (
	pieceSize = 32 << 10
	// pooledPieces keeps a large text from leaving its pieces in the pool.
	pooledPieces = 32
)

var pieces = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// ReadAll reads at most limit bytes, and takes room for copies of each from the context's claim.
// declared is the length that the sender has announced, or negative. The result is allocated once, at its size.
func ReadAll(ctx context.Context, r io.Reader, declared, limit, copies int64) ([]byte, error) {
	claim := From(ctx)
	if declared > limit {
		return nil, ErrTooLong
	}
	// What is announced is taken at once, so that requests do not fill the pool with halves.
	taken := max(declared, 0)
	if taken > 0 {
		if err := claim.Take(ctx, taken*copies); err != nil {
			return nil, err
		}
	}
	// The byte to spare lets the end be seen.
	if text := borrow(ctx, declared+1); text != nil {
		n, err := fill(r, text[:declared+1])
		if err != io.EOF { //nolint:errorlint // A wrapped EOF means a truncated text.
			return nil, cmp.Or(err, ErrTooLong)
		}
		return text[:n], nil
	}
	filled := make([][]byte, 0, 4)
	defer func() {
		for _, piece := range filled[:min(len(filled), pooledPieces)] {
			pieces.Put((*[pieceSize]byte)(piece[:pieceSize]))
		}
	}()
	for size := int64(0); ; {
		piece := pieces.Get().(*[pieceSize]byte)[:]
		n, err := fill(r, piece[:min(pieceSize, limit+1-size)])
		filled = append(filled, piece[:n])
		size += int64(n)
		switch {
		case size > limit:
			return nil, ErrTooLong
		case err != nil && err != io.EOF: //nolint:errorlint // A wrapped EOF means a truncated text.
			return nil, err
		case size > taken:
			if err := claim.Take(ctx, (size-taken)*copies); err != nil {
				return nil, err
			}
			taken = size
		}
		if err != nil {
			return join(ctx, filled, size), nil
		}
	}
}

func join(ctx context.Context, filled [][]byte, size int64) []byte {
	text := borrow(ctx, size)
	if text == nil {
		return bytes.Join(filled, nil)
	}
	for _, piece := range filled {
		text = append(text, piece...)
	}
	return text
}

// fill differs from io.ReadFull in that a plain end stays io.EOF, and so can be told from a broken body.
func fill(r io.Reader, piece []byte) (n int, err error) {
	for n < len(piece) && err == nil {
		var more int
		more, err = r.Read(piece[n:])
		n += more
	}
	return n, err
}

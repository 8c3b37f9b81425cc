package inflight

import (
	"context"
	"sync"
)

const (
	// A smaller buffer is as quick to allocate, and a larger one should not lie idle.
	leastLent, mostLent = pieceSize / 2, pooledPieces * pieceSize
	maxLent             = 8
)

// idle holds buffers by their size, which is a whole number of pieces.
var idle [pooledPieces + 1]sync.Pool

// Loan is the buffers that one call has borrowed. It is for one goroutine at a time.
type Loan struct{ buffers []*[]byte }

type loanKey struct{}

// In returns a context for work that keeps nothing of what it reads once the loan is returned. l may be nil.
func (l *Loan) In(ctx context.Context) context.Context {
	if l == nil {
		return ctx
	}
	return context.WithValue(ctx, loanKey{}, l)
}

// Return gives the buffers to other calls. l may be nil.
func (l *Loan) Return() {
	if l == nil {
		return
	}
	for _, buffer := range l.buffers {
		idle[cap(*buffer)/pieceSize].Put(buffer)
	}
	l.buffers = nil
}

// Buffer returns an empty buffer with room for so many bytes. It is borrowed if the context has a [Loan].
func Buffer(ctx context.Context, size int) []byte {
	if buffer := borrow(ctx, int64(size)); buffer != nil {
		return buffer
	}
	return make([]byte, 0, size)
}

// borrow returns nil where nothing is lent.
func borrow(ctx context.Context, size int64) []byte {
	if size < leastLent || size > mostLent {
		return nil
	}
	l, _ := ctx.Value(loanKey{}).(*Loan)
	if l == nil || len(l.buffers) == maxLent {
		return nil
	}
	count := (size + pieceSize - 1) / pieceSize
	buffer, _ := idle[count].Get().(*[]byte)
	if buffer == nil {
		buffer = new(make([]byte, 0, count*pieceSize))
	}
	l.buffers = append(l.buffers, buffer)
	return (*buffer)[:0:size]
}

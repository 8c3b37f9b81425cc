package inflight

import (
	"context"
	"math/bits"
	"sync"
)

const (
	// A smaller buffer is as quick to allocate, and a larger one should not lie idle.
	leastLent, mostLent = 1 << 10, pooledPieces * pieceSize
	maxLent             = 8
)

// idle holds buffers by their size, which is up to eight times a power of two.
var idle [32][9]sync.Pool

// Loan is the memory that one call has borrowed. It is for one goroutine at a time.
type Loan struct {
	lent  [maxLent]lent
	count int
}

type lent struct {
	from *sync.Pool
	item any
}

type loanKey struct{}

// In returns a context for work that keeps nothing of what it reads once the loan is returned. l may be nil.
func (l *Loan) In(ctx context.Context) context.Context {
	if l == nil {
		return ctx
	}
	return context.WithValue(ctx, loanKey{}, l)
}

// Return gives the memory to other calls. l may be nil.
func (l *Loan) Return() {
	if l == nil {
		return
	}
	for _, each := range l.lent[:l.count] {
		each.from.Put(each.item)
	}
	*l = Loan{}
}

// Borrow returns an idle T or a new one, which the context's [Loan] gives back to the pool.
// size is that of the text that it is for. It returns nil where nothing is lent.
func Borrow[T any](ctx context.Context, pool *sync.Pool, size int64) *T {
	l, _ := ctx.Value(loanKey{}).(*Loan)
	if l == nil || l.count == maxLent || size > mostLent {
		return nil
	}
	item, ok := pool.Get().(*T)
	if !ok {
		item = new(T)
	}
	l.lent[l.count] = lent{pool, item}
	l.count++
	return item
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
	power := bits.Len64(uint64(size)) - 3
	count := (size-1)>>power + 1
	buffer := Borrow[[]byte](ctx, &idle[power][count], size)
	if buffer == nil {
		return nil
	}
	if *buffer == nil {
		*buffer = make([]byte, 0, count<<power)
	}
	return (*buffer)[:0:size]
}

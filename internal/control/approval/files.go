package approval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/wprest"
)

// An upload is sealed in chunks, so that it is never whole in memory.
const chunkSize = 1 << 20

func chunkPurpose(approval string, file, chunk int) string {
	return fmt.Sprintf("chunk %s %d %d", approval, file, chunk)
}

// storeFiles asks admit first, so that a full queue costs no copying.
func (q *Queue) storeFiles(ctx context.Context, row store.Approval, files []wprest.File, admit func(int, int64) error) error {
	if len(files) == 0 {
		return nil
	}
	count, size, err := q.State.Store.PendingLoad(ctx, row.Agent, row.CreatedAt)
	if err != nil {
		return err
	}
	if err := admit(count, size); err != nil {
		return err
	}
	buffer := make([]byte, chunkSize)
	for i, file := range files {
		content := file.Reader()
		for chunk := 0; int64(chunk)*chunkSize < file.Size; chunk++ {
			n, err := io.ReadFull(content, buffer)
			if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
				return err
			}
			sealed := q.State.Seal(chunkPurpose(row.ID, i, chunk), buffer[:n])
			if err := q.State.Store.AddHeldChunk(ctx, row.ID, i, chunk, row.CreatedAt, sealed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *Queue) dropFiles(ctx context.Context, id string) {
	_ = q.State.Store.DeleteHeldChunks(context.WithoutCancel(ctx), id) // the store's sweep takes what is left
}

// heldFile reads an upload from the store, and keeps one chunk at a time.
type heldFile struct {
	queue    *Queue
	approval string
	file     int

	mu    sync.Mutex
	chunk int
	plain []byte
}

func (f *heldFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if chunk := int(at / chunkSize); f.plain == nil || chunk != f.chunk {
			sealed, err := f.queue.State.Store.HeldChunk(context.Background(), f.approval, f.file, chunk)
			if err != nil {
				return n, err
			}
			if f.plain, err = f.queue.State.Unseal(chunkPurpose(f.approval, f.file, chunk), sealed); err != nil {
				return n, err
			}
			f.chunk = chunk
		}
		if int(at%chunkSize) >= len(f.plain) {
			return n, io.EOF
		}
		n += copy(p[n:], f.plain[at%chunkSize:])
	}
	return n, nil
}

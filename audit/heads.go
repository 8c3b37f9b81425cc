package audit

import (
	"context"
	"encoding/hex"
	"fmt"
	"sync"
	"time"
)

const (
	keepHeadEvery = time.Second
	keepHeadWait  = 5 * time.Second
)

// Head says how far a chain had come. Kept away from the log, it shows a cut tail or a missing chain.
type Head struct {
	Chain, Directory string
	// Seq, MAC and Time, to the millisecond, are those of the last record.
	Seq  uint64
	MAC  string
	Time time.Time
	// Signature covers the other fields, and needs the log's key.
	Signature string
}

func (h Head) statement() string {
	return fmt.Sprintf("head v1 %q %q %d %q %d", h.Chain, h.Directory, h.Seq, h.MAC, h.Time.UnixMilli())
}

func (h Head) extent() string {
	return fmt.Sprintf("its stored head is record %d, of %s", h.Seq, h.Time.UTC().Format(time.RFC3339))
}

// headQueue calls Options.KeepHead in the background, so that a slow store never holds up a record.
// A nil queue keeps none.
type headQueue struct {
	opts          Options
	signer        signer
	stop, stopped chan struct{}

	mu   sync.Mutex
	last head
	// waiting has more than one entry only if the chain has had to begin again.
	waiting map[string]head
}

func startHeadQueue(opts Options, signer signer) *headQueue {
	if opts.KeepHead == nil {
		return nil
	}
	q := &headQueue{opts: opts, signer: signer, stop: make(chan struct{}), stopped: make(chan struct{}), waiting: map[string]head{}}
	go q.run()
	return q
}

func (q *headQueue) note(h head) {
	if q == nil || h.seq == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if h.mac != q.last.mac {
		q.last, q.waiting[h.chain] = h, h
	}
}

func (q *headQueue) close() {
	if q != nil {
		close(q.stop)
		<-q.stopped
	}
}

func (q *headQueue) run() {
	defer close(q.stopped)
	ticks := time.Tick(keepHeadEvery)
	for last := false; !last; {
		select {
		case <-ticks:
		case <-q.stop:
		}
		select {
		case <-q.stop:
			last = true
		default:
		}
		q.keepWaiting()
	}
}

func (q *headQueue) keepWaiting() {
	ctx, cancel := context.WithTimeout(context.Background(), keepHeadWait)
	defer cancel()
	q.mu.Lock()
	taken := q.waiting
	q.waiting = map[string]head{}
	q.mu.Unlock()
	for chain, h := range taken {
		signed := Head{Chain: chain, Directory: q.opts.Directory, Seq: h.seq, MAC: hex.EncodeToString(h.mac[:]), Time: h.time.Truncate(time.Millisecond)}
		signed.Signature = q.signer.sign(signed.statement())
		err := q.opts.KeepHead(ctx, signed)
		if err != nil {
			q.putBack(h)
		}
		if q.opts.OnHeads != nil {
			q.opts.OnHeads(err)
		}
	}
}

func (q *headQueue) putBack(h head) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting[h.chain].seq < h.seq {
		q.waiting[h.chain] = h
	}
}

// HeadsOf picks the heads that dir must answer for: those made with its Options.Directory,
// or with that of any chain that it holds, so that renaming the directory hides nothing.
func HeadsOf(dir, directory string, all []Head) (own, others []Head, err error) {
	entries, err := logFiles(dir)
	held, directories := map[string]bool{}, map[string]bool{directory: true}
	for _, entry := range entries {
		chain, _, _ := parseFileName(entry.Name())
		held[chain] = true
	}
	for _, h := range all {
		directories[h.Directory] = directories[h.Directory] || held[h.Chain]
	}
	for _, h := range all {
		if directories[h.Directory] {
			own = append(own, h)
		} else {
			others = append(others, h)
		}
	}
	return own, others, err
}

package audit

import (
	"bytes"
	"crypto/hmac"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const maxFaults = 20

var (
	errFileName  = errors.New("the gateway gives no file this name: it was renamed or copied, or belongs elsewhere")
	errRewritten = errors.New("the record is not the one that the stored head names: the chain was rewritten, here or earlier, by someone with the secret")
)

// Summary is what a verification of the log found intact.
type Summary struct {
	Chains, Files, Records int
	// Torn names the files that are empty or end in an unfinished line, as a crash,
	// a full disk or a writer at work leaves them. That is not tampering.
	Torn []string
	// Headless names the chains that no head was given for, whose end is therefore unchecked.
	Headless []string
	// Expired is the time of the newest record that retention has removed, or zero.
	Expired time.Time
}

// Verify checks every chain in dir against key. Its error has a line "file:line: cause" for
// the first fault of each broken chain. Only by its head can it tell that a chain has lost
// its last records, or is gone. Read the heads before the call, so that none is ahead of dir.
func Verify(dir string, key []byte, heads ...Head) (Summary, error) {
	chainer, err := newChainer(key)
	if err != nil {
		return Summary{}, err
	}
	entries, err := logFiles(dir)
	if err != nil {
		return Summary{}, err
	}
	v := &verifier{dir: dir, chainer: chainer, buffer: make([]byte, 256<<10), heads: map[string]Head{}}
	for _, h := range heads {
		if chainer.signed(h.statement(), h.Signature) {
			v.heads[h.Chain] = h
		} else {
			v.fault(fmt.Errorf("the stored head of chain %.64q does not match its signature: it was edited, or the key is wrong", h.Chain))
		}
	}
	v.summary.Expired, err = expiredThrough(dir, chainer.signer)
	v.fault(err)
	for _, entry := range entries {
		v.file(filepath.Join(dir, entry.Name()))
	}
	v.endChain()
	for _, chain := range slices.Sorted(maps.Keys(v.heads)) {
		if h := v.heads[chain]; !v.hasExpired(h.Time) {
			v.fault(fmt.Errorf("%s: the whole chain was removed: %s", filepath.Join(dir, chain+".*"+Suffix), h.extent()))
		}
	}
	if v.unlisted > 0 {
		v.faults = append(v.faults, fmt.Errorf("and %d more chains or files have faults", v.unlisted))
	}
	return v.summary, errors.Join(v.faults...)
}

type verifier struct {
	dir      string
	chainer  *chainer
	heads    map[string]Head // of the chains not yet reached
	summary  Summary
	faults   []error
	unlisted int

	// These are of the chain being checked.
	head     head
	stored   Head
	broken   bool // it has a fault, so the rest of it cannot be checked
	lastPath string
	lastLine int

	next             head
	buffer, expected []byte
}

func (v *verifier) fault(err error) {
	if err == nil {
		return
	}
	if len(v.faults) < maxFaults {
		v.faults = append(v.faults, err)
	} else {
		v.unlisted++
	}
}

// hasExpired reports whether retention may have removed a record of that time.
func (v *verifier) hasExpired(at time.Time) bool {
	if at.After(v.summary.Expired) && len(v.faults) < maxFaults {
		// Retention may be at work this moment. A forged mark has been reported already.
		if latest, _ := expiredThrough(v.dir, v.chainer.signer); latest.After(v.summary.Expired) {
			v.summary.Expired = latest
		}
	}
	return !at.IsZero() && !at.After(v.summary.Expired)
}

func (v *verifier) file(path string) {
	chain, firstSeq, ok := parseFileName(filepath.Base(path))
	if !ok {
		v.fault(errorAt(path, 1, errFileName))
		return
	}
	if chain != v.head.chain {
		v.endChain()
		v.head, v.stored, v.broken = head{chain: chain}, v.heads[chain], false
		delete(v.heads, chain)
		v.summary.Chains++
	}
	if !v.broken {
		err := v.records(path, firstSeq)
		v.broken = err != nil
		v.fault(err)
	}
}

// endChain compares the end of the chain with its stored head.
func (v *verifier) endChain() {
	switch {
	case v.broken:
	case v.stored.Seq == 0 && v.head.seq > 0:
		v.summary.Headless = append(v.summary.Headless, v.head.chain)
	case v.head.seq < v.stored.Seq && !v.hasExpired(v.stored.Time):
		v.fault(errorAt(v.lastPath, v.lastLine+1,
			fmt.Errorf("the chain's tail was cut: record %d should follow, since %s", v.head.seq+1, v.stored.extent())))
	}
}

func (v *verifier) records(path string, firstSeq uint64) error {
	v.lastPath, v.lastLine = path, 0
	f, err := os.Open(filepath.Clean(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It was removed just now, which the next file or the head will judge.
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // It is only read.

	lines, n := newScanner(f, v.buffer), 0
	for lines.Scan() {
		n++
		if n == 1 && firstSeq > v.head.seq+1 {
			v.skipExpired(lines.Bytes())
		}
		if !v.accept(lines.Bytes(), n == 1) {
			return errorAt(path, n, v.diagnose(lines.Bytes()))
		}
		if n == 1 && v.head.seq != firstSeq {
			return errorAt(path, n, fmt.Errorf("the file begins with record %d, not the %d of its name: it was renamed", v.head.seq, firstSeq))
		}
		if v.head.seq == v.stored.Seq && hex.EncodeToString(v.head.mac[:]) != v.stored.MAC {
			return errorAt(path, n, errRewritten)
		}
		v.summary.Records++
	}
	if err := lines.Err(); err != nil {
		return errorAt(path, n+1, err)
	}
	if lines.torn || n == 0 {
		v.summary.Torn = append(v.summary.Torn, path)
	}
	v.lastLine = n
	v.summary.Files++
	return nil
}

// skipExpired takes the chain up at a file's first line, if retention accounts for the
// records before it. What the line claims here is then checked by its MAC.
func (v *verifier) skipExpired(line []byte) {
	r, err := parseRecord(line)
	if err != nil || r.Seq <= v.head.seq+1 || !v.hasExpired(r.PrevTime) {
		return
	}
	if prev, err := hex.DecodeString(r.Prev); err == nil {
		v.head.seq = r.Seq - 1
		copy(v.head.mac[:], prev)
	}
}

// accept advances the chain if line is its next record.
func (v *verifier) accept(line []byte, startsFile bool) bool {
	if len(line) < macTail {
		return false
	}
	covered, tail := line[:len(line)-macTail], line[len(line)-macTail:]
	// The MAC links each record to the one before, so only a file's first is compared with the file's name.
	if startsFile && !bytes.HasSuffix(covered, v.chainer.appendLink(nil, &v.head, true)) {
		return false
	}
	v.next = v.head
	v.chainer.advance(&v.next, covered)
	v.expected = appendMAC(v.expected[:0], &v.next)
	if !hmac.Equal(tail, v.expected) {
		return false
	}
	v.head = v.next
	return true
}

// diagnose gives the likeliest cause, from what a line that failed says of itself.
func (v *verifier) diagnose(line []byte) error {
	r, err := parseRecord(line)
	if err != nil {
		return err
	}
	switch want := v.head.seq + 1; {
	case r.Seq == 0:
		return errNotARecord
	case r.Chain != v.head.chain:
		return fmt.Errorf("the record belongs to chain %.64q: it was inserted, or the file was renamed or copied", r.Chain)
	case r.KeyID != "" && r.KeyID != v.chainer.keyID:
		return fmt.Errorf("wrong key: the file names key %.16q and this is %q; use the secret that it was written with", r.KeyID, v.chainer.keyID)
	case r.Seq > want && want == 1:
		return fmt.Errorf("the chain begins with record %d: its start was removed, and not by retention, or records were reordered", r.Seq)
	case r.Seq > want:
		return fmt.Errorf("record %d is where %d should be: records were removed or reordered", r.Seq, want)
	case r.Seq < want:
		return fmt.Errorf("record %d is where %d should be: it was inserted or copied", r.Seq, want)
	case bytes.HasSuffix(line, []byte("\r")):
		return errors.New("the line ends in CRLF: the file was converted; verify an exact copy")
	}
	return errors.New("the record does not match its MAC: it was edited or inserted")
}

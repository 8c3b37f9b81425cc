package audit

import (
	"bytes"
	"crypto/hmac"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const maxFaults = 20

var (
	errNotARecord = errors.New("the line is not an audit record: it was edited or inserted")
	errFileName   = errors.New("the gateway gives no file this name: it was renamed or copied, or belongs elsewhere")
)

// Summary is what [Verify] found intact.
type Summary struct {
	Chains, Files, Records int
	// Torn names the files that are empty or end in an unfinished line, as a crash,
	// a full disk or a writer at work leaves them. That is not tampering.
	Torn []string
}

// Verify checks every chain in dir against key. Its error has a line "file:line: cause" for
// the first fault of each broken chain. It cannot tell that a chain has lost its last
// records, or that a whole chain is gone.
func Verify(dir string, key []byte) (Summary, error) {
	sealer, err := newSealer(key)
	if err != nil {
		return Summary{}, err
	}
	entries, err := logFiles(dir)
	if err != nil {
		return Summary{}, err
	}
	v := &verifier{sealer: sealer, buffer: make([]byte, 256<<10)}
	var faults []error
	for _, entry := range entries {
		if err := v.file(filepath.Join(dir, entry.Name())); err != nil {
			faults = append(faults, err)
		}
	}
	if more := len(faults) - maxFaults; more > 0 {
		faults = append(faults[:maxFaults], fmt.Errorf("and %d more files have faults", more))
	}
	return v.summary, errors.Join(faults...)
}

type verifier struct {
	sealer  *sealer
	summary Summary
	head    head // of the chain being checked
	broken  bool // that chain has a fault, so the rest of it cannot be checked

	next             head
	buffer, expected []byte
}

func (v *verifier) file(path string) error {
	chain, firstSeq, ok := parseFileName(filepath.Base(path))
	if !ok {
		return errorAt(path, 1, errFileName)
	}
	if chain != v.head.chain {
		v.head, v.broken = head{chain: chain}, false
		v.summary.Chains++
	}
	if v.broken {
		return nil
	}
	err := v.records(path, firstSeq)
	v.broken = err != nil
	return err
}

func (v *verifier) records(path string, firstSeq uint64) error {
	f, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // It is only read.

	lines, n := newLineScanner(f, v.buffer), 0
	for lines.Scan() {
		n++
		if !v.accept(lines.Bytes(), n == 1) {
			return errorAt(path, n, v.diagnose(lines.Bytes()))
		}
		if n == 1 && v.head.seq != firstSeq {
			return errorAt(path, n, fmt.Errorf("the file begins with record %d, not the %d of its name: it was renamed", v.head.seq, firstSeq))
		}
		v.summary.Records++
	}
	if err := lines.Err(); err != nil {
		return errorAt(path, n+1, err)
	}
	if lines.torn || n == 0 {
		v.summary.Torn = append(v.summary.Torn, path)
	}
	v.summary.Files++
	return nil
}

// accept advances the chain if line is its next record.
func (v *verifier) accept(line []byte, startsFile bool) bool {
	if len(line) < macTail {
		return false
	}
	covered, tail := line[:len(line)-macTail], line[len(line)-macTail:]
	// The MAC ties a later record to the first, and this ties the first to the file's name.
	if startsFile && !bytes.HasSuffix(covered, v.sealer.appendLink(nil, &v.head, true)) {
		return false
	}
	v.next = v.head
	v.sealer.advance(&v.next, covered)
	v.expected = appendMAC(v.expected[:0], &v.next)
	if !hmac.Equal(tail, v.expected) {
		return false
	}
	v.head = v.next
	return true
}

// diagnose gives the likeliest cause, from what a line that failed says of itself.
func (v *verifier) diagnose(line []byte) error {
	var r Record
	if err := decode(line, &r); err != nil {
		return err
	}
	switch want := v.head.seq + 1; {
	case r.Seq == 0:
		return errNotARecord
	case r.Chain != v.head.chain:
		return fmt.Errorf("the record belongs to chain %.64q: it was inserted, or the file was renamed or copied", r.Chain)
	case r.KeyID != "" && r.KeyID != v.sealer.keyID:
		return fmt.Errorf("wrong key: the file names key %.16q and this is %q; use the secret that it was written with", r.KeyID, v.sealer.keyID)
	case r.Seq > want && want == 1:
		return fmt.Errorf("the chain begins with record %d: its head was cut, or records were reordered", r.Seq)
	case r.Seq > want:
		return fmt.Errorf("record %d is where %d should be: records were removed or reordered", r.Seq, want)
	case r.Seq < want:
		return fmt.Errorf("record %d is where %d should be: it was inserted or copied", r.Seq, want)
	case bytes.HasSuffix(line, []byte("\r")):
		return errors.New("the line ends in CRLF: the file was converted; verify an exact copy")
	}
	return errors.New("the record does not match its MAC: it was edited or inserted")
}

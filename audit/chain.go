package audit

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"strconv"
	"time"
)

// A line ends in macOpen, the MAC in hexadecimal, and macClose. That fixed tail is what
// lets Verify find the covered bytes without decoding the JSON.
const (
	macOpen  = `,"mac":"`
	macClose = `"}`
	macTail  = len(macOpen) + 2*sha256.Size + len(macClose)

	chainTime  = "20060102T150405Z"
	minKeySize = 16
)

// head is the last record of a chain. Its seq is 0 and its mac zero before the first.
type head struct {
	chain string
	seq   uint64
	mac   [sha256.Size]byte
	time  time.Time // set only by a writer
}

func newChain(now time.Time) head {
	return head{chain: now.UTC().Format(chainTime) + "-" + rand.Text()[:12]}
}

// nextFileName names a file that begins with the record after h.
func (h *head) nextFileName() string {
	return fmt.Sprintf("%s.%012d%s", h.chain, h.seq+1, Suffix)
}

var fileNamePattern = regexp.MustCompile(`^([0-9A-Z-]+)\.([0-9]{12}|[1-9][0-9]{12,18})\.jsonl$`)

func parseFileName(name string) (chain string, firstSeq uint64, ok bool) {
	m := fileNamePattern.FindStringSubmatch(name)
	if m == nil {
		return "", 0, false
	}
	firstSeq, err := strconv.ParseUint(m[2], 10, 64)
	return m[1], firstSeq, err == nil
}

// chainer computes the chain's MACs. It is not safe for concurrent use.
type chainer struct {
	hmac  hash.Hash
	keyID string
	signer
}

func newChainer(key []byte) (*chainer, error) {
	if len(key) < minKeySize {
		return nil, fmt.Errorf("the audit key has %d bytes; use at least %d random bytes", len(key), minKeySize)
	}
	mac := hmac.New(sha256.New, key)
	derive := func(label string) []byte { // A label is shorter than a MAC, so never the input of a record.
		mac.Reset()
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	return &chainer{hmac: mac, keyID: hex.EncodeToString(derive("audit key id")[:4]), signer: signer{derive("audit statements")}}, nil
}

// advance moves h past a record, given its line up to the MAC's tail.
func (s *chainer) advance(h *head, covered []byte) {
	s.hmac.Reset()
	s.hmac.Write(h.mac[:])
	s.hmac.Write(covered)
	s.hmac.Sum(h.mac[:0])
	h.seq++
}

// appendLink appends the fields that place the record after h.
func (s *chainer) appendLink(dst []byte, h *head, startsFile bool) []byte {
	dst = append(append(dst, `,"chain":"`...), h.chain...)
	dst = strconv.AppendUint(append(dst, `","seq":`...), h.seq+1, 10)
	if startsFile {
		dst = fmt.Appendf(dst, `,"key_id":"%s"`, s.keyID)
		if h.seq > 0 {
			dst = fmt.Appendf(dst, `,"prev":"%x"`, h.mac)
		}
	}
	return dst
}

func appendMAC(dst []byte, h *head) []byte {
	return append(hex.AppendEncode(append(dst, macOpen...), h.mac[:]), macClose...)
}

// signer vouches for what is kept outside a chain: a head, or how far retention has come.
type signer struct{ key []byte }

func (s signer) sign(statement string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(statement))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s signer) signed(statement, signature string) bool {
	return hmac.Equal([]byte(s.sign(statement)), []byte(signature))
}

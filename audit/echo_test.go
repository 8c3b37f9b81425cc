package audit

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

// outlet is a writer that fails on request, and remembers what the echo reported last.
type outlet struct {
	mu              sync.Mutex
	text            bytes.Buffer
	fault, reported error
}

func (o *outlet) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.fault != nil {
		p = p[:1]
	}
	o.text.Write(p)
	return len(p), o.fault
}

func (o *outlet) set(field *error, to error) (was error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	was, *field = *field, to
	return was
}

func (o *outlet) report(err error) { _ = o.set(&o.reported, err) }

func TestEchoCopiesEachNewLineOnceThroughAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, o := t.TempDir(), &outlet{fault: syscall.EPIPE}
		l := openOn(t, new(testDisk), dir, Options{RotateSize: 1000})
		testkit.Must(t, l.Commit(call("earlier")))
		echo, err := StartEcho(dir, o, o.report)
		testkit.Must(t, err)
		for _, r := range numbered(4) {
			testkit.Must(t, l.Commit(r))
			pass(time.Second)
		}
		if err := o.set(&o.reported, nil); !errors.Is(err, syscall.EPIPE) {
			t.Errorf("reported %v", err)
		}
		_ = o.set(&o.fault, nil)
		writeChain(t, dir, Options{}, call("a command's"))
		testkit.Must(t, echo.Close())
		var want []byte
		for _, e := range listed(t, dir, Filter{})[1:] {
			want = append(append(want, e.Line...), '\n')
		}
		if o.text.String() != string(want) || o.reported != nil {
			t.Errorf("reported %v, and copied\n%s\nwant\n%s", o.reported, &o.text, want)
		}
	})
}

func TestAStalledReaderIsReportedAndHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, o := t.TempDir(), new(outlet)
		reader, writer := io.Pipe()
		defer reader.Close()
		echo, err := StartEcho(dir, writer, o.report)
		testkit.Must(t, err)
		writeChain(t, dir, Options{}, call("a"))
		pass(5 * time.Second)
		writeChain(t, dir, Options{}, call("b"))
		wantLog(t, dir, "a", "b")
		if reported, closed := o.set(&o.reported, nil), echo.Close(); !errors.Is(reported, errStalled) || closed == nil {
			t.Errorf("reported %v, and Close returned %v", reported, closed)
		}
	})
}

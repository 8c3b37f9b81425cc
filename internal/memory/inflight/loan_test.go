package inflight

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestABorrowedBufferHoldsWhatWasReadUntilItsLoanIsReturned(t *testing.T) {
	var first, second Loan
	for _, size := range []int{leastLent - 1, leastLent, pieceSize - 1, pieceSize, mostLent, mostLent + 1} {
		for _, declared := range []int64{-1, int64(size)} {
			read := func(l *Loan, letter string) []byte {
				text, err := ReadAll(l.In(t.Context()), strings.NewReader(strings.Repeat(letter, size)), declared, 2*mostLent, 1)
				if err != nil {
					t.Fatal(err)
				}
				return text
			}
			kept := read(&first, "a")
			for range 2 {
				read(&second, "b")
				second.Return()
			}
			if string(kept) != strings.Repeat("a", size) {
				t.Errorf("a text of %d bytes, declared as %d, has changed", size, declared)
			}
			first.Return()
		}
	}
}

func TestABrokenTextIsAnErrorInABorrowedBufferToo(t *testing.T) {
	ctx := new(Loan).In(t.Context())
	broken := io.MultiReader(strings.NewReader("start"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := ReadAll(ctx, broken, pieceSize, mostLent, 1); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a text that broke off gave %v", err)
	}
	if _, err := ReadAll(ctx, strings.NewReader(strings.Repeat("a", pieceSize+1)), pieceSize, mostLent, 1); !errors.Is(err, ErrTooLong) {
		t.Errorf("a text that is longer than declared gave %v", err)
	}
}

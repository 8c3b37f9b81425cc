package store

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheWriteAheadLogShrinksAfterALargeWrite(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, size := range []int{12 << 20, 1} {
		if err := s.PutChange(t.Context(), Change{ID: "a", Heading: []byte{1}}, make([]byte, size), OnDisk); err != nil {
			t.Fatal(err)
		}
	}
	info, err := os.Stat(filepath.Join(dir, FileName+"-wal"))
	if err != nil {
		t.Fatal(err)
	}
	if info.Size() > 4<<20 {
		t.Errorf("it takes %d bytes", info.Size())
	}
}

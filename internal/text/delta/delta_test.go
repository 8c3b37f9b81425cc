package delta

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAPatchGivesTheTextBackAndGrowsWithTheEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(length int) []byte {
		text := make([]byte, length)
		for i := range text {
			text[i] = 'a' + byte(random.IntN(26))
		}
		return text
	}
	for range 300 {
		base := letters(random.IntN(1 << random.IntN(17)))
		if random.IntN(3) == 0 {
			base = bytes.Repeat(letters(1+random.IntN(300)), random.IntN(200))
		}
		target, edits := slices.Clone(base), random.IntN(6)
		for range edits {
			at := random.IntN(len(target) + 1)
			target = slices.Replace(target, at, min(at+random.IntN(2000), len(target)), letters(random.IntN(40))...)
		}
		patch := Make(base, target)
		if !bytes.Equal(patch.Apply(base), target) {
			t.Fatalf("the patch from %q does not give %q", base, target)
		}
		size := 0
		for _, piece := range patch {
			size += len(piece.Text) + 16
		}
		if most := (edits + 1) * 3 * block; size > most {
			t.Errorf("%d edits to %d bytes take %d, want at most %d", edits, len(base), size, most)
		}
	}
}

package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
)

// Sources are a configuration file and the files that it names, such as secrets and rule
// packs. A program that serves can poll [Sources.Digest] to learn when to reload.
// They are not safe for concurrent use.
type Sources struct {
	// Path is the file, as it is named to Load.
	Path string

	own   [sha256.Size]byte // of the file, when named was listed
	named []string
}

// Digest changes when the content of any source does, and means nothing but in comparison
// with an earlier one. It goes by content, since a swapped symbolic link or a restored
// copy can leave the size and the time as they were.
func (s *Sources) Digest() string {
	own := digestOf(s.Path)
	if own != s.own {
		s.own, s.named = own, namedFiles(s.Path)
	}
	all := sha256.New()
	all.Write(own[:])
	for _, path := range s.named {
		fmt.Fprintf(all, "%x", digestOf(path))
	}
	return string(all.Sum(nil))
}

// digestOf is zero for what cannot be read, and leaves naming the cause to Load.
func digestOf(path string) (digest [sha256.Size]byte) {
	if !isRegular(path) {
		return digest
	}
	data, err := readFile(path)
	if err != nil {
		return digest
	}
	return sha256.Sum256(data)
}

// isRegular keeps a pipe from being read, which would use it up.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// namedFiles lists every path in a file, valid or not: the fault may be that one of them is not there yet.
func namedFiles(path string) []string {
	if !isRegular(path) {
		return nil
	}
	d, document, err := open(path)
	if err != nil {
		return nil
	}
	d.onlyListing = true
	d.value(document, reflect.ValueOf(new(Config)).Elem(), field{}, &place{line: document.Line})
	return d.paths
}

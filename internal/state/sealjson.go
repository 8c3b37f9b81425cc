package state

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Sites send invalid UTF-8 and repeated names, and what they sent is kept as it is.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// SealJSON is Seal for a value that has a JSON form.
func (s *State) SealJSON(purpose string, value any) ([]byte, error) {
	plain, err := json.Marshal(value, lenient)
	if err != nil {
		return nil, fmt.Errorf("seal %s: %w", purpose, err)
	}
	return s.Seal(purpose, plain), nil
}

// UnsealJSON reads what SealJSON was given with the same purpose.
func (s *State) UnsealJSON(purpose string, sealed []byte, into any) error {
	plain, err := s.Unseal(purpose, sealed)
	if err == nil {
		err = json.Unmarshal(plain, into, lenient)
	}
	if err != nil {
		return fmt.Errorf("unseal %s: %w", purpose, err)
	}
	return nil
}

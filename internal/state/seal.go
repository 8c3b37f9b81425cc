package state

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// sealVersion is the first byte of a sealed value. Version 1 is AES-256-GCM
// with a random nonce, and the purpose as additional data.
const sealVersion = 1

var errUnseal = errors.New("cannot unseal the value: it is damaged, or was sealed with another secret or for another purpose")

type sealer struct {
	aead cipher.AEAD
}

func newSealer(root *secret) (sealer, error) {
	key, err := root.derive("seal")
	if err != nil {
		return sealer{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead: aead}, err
}

// Seal encrypts and authenticates plain. Put the id of its row in the purpose,
// so that sealed values cannot be swapped.
func (s sealer) Seal(purpose string, plain []byte) []byte {
	return s.aead.Seal([]byte{sealVersion}, nil, plain, []byte(purpose))
}

// Unseal returns what Seal was given with the same purpose.
func (s sealer) Unseal(purpose string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 || sealed[0] != sealVersion {
		return nil, errUnseal
	}
	plain, err := s.aead.Open(nil, nil, sealed[1:], []byte(purpose))
	if err != nil {
		return nil, errUnseal
	}
	return plain, nil
}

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

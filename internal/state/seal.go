package state

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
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

// Package sample has one export of each kind. It is parsed, and never built.
package sample

import (
	"errors"

	"go.yaml.in/yaml/v4"

	"sample/internal/hidden"
)

type Level int

const (
	First Level = iota
	Second
	third
)

const Word = "word"

var ErrFull = errors.New("full")

type Box struct {
	Size, weight int `json:"size"`
	Level        Level
	Secret       secret
	thing        hidden.Thing
}

type Putter interface {
	Put(x, y int, labels ...string) (err error)
}

type secret string

func (b *Box) Put(x, y int, labels ...string) error { return nil }
func (b *Box) take()                                {}
func (secret) String() string                       { return "" }
func Foreign() *yaml.Node                           { return nil }
func Leak() *hidden.Thing                           { return nil }

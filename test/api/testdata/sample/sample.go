// Package sample has one export of each kind. It is parsed, and never built.
package sample

import "errors"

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
	Putter
}

type Putter interface {
	Put(x, y int, labels ...string) (err error)
}

type secret string

func (b *Box) Put(x, y int, labels ...string) error { return nil }
func (b *Box) take()                                {}
func (secret) String() string                       { return "" }
func NewBox() *Box                                  { return nil }

package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/enforce/policy"
)

// Problem is a fault or a likely mistake at one line of a file.
type Problem struct {
	File    string
	Line    int
	Message string
}

// String gives "file:line: message", the form that editors can follow.
func (p Problem) String() string {
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// report gathers the problems of one file.
type report struct {
	file     string
	errors   []Problem
	warnings []Problem
	// conditions has the policies that have been compiled, by their text.
	conditions map[string]*policy.Condition
}

func (r *report) fail(at *place, format string, args ...any) {
	if !at.failed {
		r.errors = append(r.errors, r.problem(at, format, args...))
	}
	at.failed = true
}

func (r *report) warn(at *place, format string, args ...any) {
	r.warnings = append(r.warnings, r.problem(at, format, args...))
}

func (r *report) problem(at *place, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	if at.name != "" {
		message = at.name + ": " + message
	}
	return Problem{File: r.file, Line: at.line, Message: message}
}

// err has one problem a line, and is nil if there are none.
func (r *report) err() error {
	var all []error
	for _, problem := range inFileOrder(r.errors) {
		all = append(all, errors.New(problem.String()))
	}
	return errors.Join(all...)
}

func inFileOrder(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// place is where a value stands in the file. It mirrors the decoded settings,
// so that a check can name the line of any of them.
type place struct {
	name     string // as the operator would say it: agents.writer.grant
	line     int
	written  bool
	failed   bool // has an error, and further ones would only follow from it
	children map[string]*place
}

// at returns the place of a key. One that is absent has its parent's line.
func (p *place) at(key string) *place {
	if child, ok := p.children[key]; ok {
		return child
	}
	return &place{name: p.nameOf(key), line: p.line, failed: p.failed}
}

func (p *place) nameOf(key string) string { return strings.TrimPrefix(p.name+"."+key, ".") }

// item returns the place of a list's entry.
func (p *place) item(index int) *place { return p.at(strconv.Itoa(index)) }

// add records that the key is written on the line.
func (p *place) add(key string, line int) *place {
	child := &place{name: p.nameOf(key), line: line, written: true}
	p.attach(key, child)
	return child
}

func (p *place) attach(key string, child *place) {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	p.children[key] = child
}

// on returns a place for a fault on one line within p, so that p itself is not marked as failed.
func (p *place) on(line int) *place { return &place{name: p.name, line: line} }

// addItem records a list's entry, which goes by the name of its list.
func (p *place) addItem(index, line int) *place {
	child := p.add(strconv.Itoa(index), line)
	child.name = p.name
	return child
}

// holdsFailure reports whether p or one of its keys has an error.
func (p *place) holdsFailure() bool {
	for _, child := range p.children {
		if child.failed {
			return true
		}
	}
	return p.failed
}

// secretPlace is where a secret was given: at its key, or at the key's _file form.
func secretPlace(section *place, key string) *place {
	if file := section.at(key + fileSuffix); !section.at(key).written && (file.written || file.failed) {
		return file
	}
	return section.at(key)
}

package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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

func (r *report) err() error {
	if len(r.errors) == 0 {
		return nil
	}
	return invalidError(inFileOrder(r.errors))
}

func inFileOrder(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// invalidError prints one problem a line.
type invalidError []Problem

func (e invalidError) Error() string {
	lines := make([]string, len(e))
	for i, problem := range e {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

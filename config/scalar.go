package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/internal/text/units"
)

const curlyQuotes = "“”„‘’‚«»"

var (
	// reference matches "$$", "${NAME}", and a "${" that starts neither.
	reference     = regexp.MustCompile(`\$\$|\$\{([A-Za-z_]\w*\})?`)
	bareReference = regexp.MustCompile(`^\$[A-Z_][A-Z0-9_]*$`)

	lineBreak = regexp.MustCompile(`[ \t]*\r?\n\s*`)
	// hasComment finds CEL's // outside a string. Once lines are joined, it would hide all that follows.
	hasComment = regexp.MustCompile(`^(?:[^'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")*//`)

	errUnset = errors.New("is unset or empty")
)

// scalar reads one value. No error here quotes it.
func (d *decoder) scalar(node *yaml.Node, out reflect.Value, f field) error {
	if f.lines {
		joined := *node
		joined.Value = strings.TrimSpace(lineBreak.ReplaceAllString(node.Value, " "))
		if hasComment.MatchString(node.Value) {
			return errors.New("there is a // comment; write it as a YAML comment, above the key")
		}
		node = &joined
	}
	text, err := textOf(node)
	if err != nil {
		return err
	}
	var number int64
	switch {
	case f.path:
		text, err = d.resolve(text)
		d.paths = append(d.paths, text)
		out.SetString(text)
	case out.Kind() == reflect.String:
		out.SetString(text)
	case out.Kind() == reflect.Bool:
		out.SetBool(strings.EqualFold(text, "true"))
		if !out.Bool() && !strings.EqualFold(text, "false") {
			err = errors.New("not a switch; write true or false")
		}
	case out.Type() == reflect.TypeFor[time.Duration]():
		var duration time.Duration
		duration, err = units.ParseDuration(text)
		out.SetInt(int64(duration))
	case f.zero && text == "0":
	case f.size:
		number, err = units.ParseSize(text)
		out.SetInt(number)
	default:
		number, err = units.ParseNumber(text)
		out.SetInt(number)
	}
	return err
}

func (d *decoder) secret(node *yaml.Node, out reflect.Value, f field, at *place) {
	text, err := textOf(node)
	switch {
	case err == nil:
		out.Set(reflect.ValueOf(NewSecret(text)))
	case !errors.Is(err, errUnset) || d.needs(f):
		d.fail(at, "%v", err)
	}
}

func (d *decoder) secretFile(node *yaml.Node, out reflect.Value, f field, at *place) {
	var path string
	if err := d.scalar(node, reflect.ValueOf(&path).Elem(), field{path: true}); err != nil {
		if !errors.Is(err, errUnset) || d.needs(f) {
			d.fail(at, "%v", err)
		}
		return
	}
	if d.onlyListing {
		return
	}
	data, err := readFile(path)
	text := strings.TrimRight(string(data), "\r\n")
	switch unclean := checkCharacters(text); {
	case err != nil:
		if d.needs(f) {
			d.fail(at, "cannot read the file: %v; name one that holds the secret (a relative path starts at %s)", err, d.dir)
		}
	case text == "":
		d.fail(at, "the file is empty; put the secret in it")
	case unclean != nil:
		d.fail(at, "in the file, %v, and save the secret alone as UTF-8", unclean)
	default:
		out.Set(reflect.ValueOf(NewSecret(text)))
	}
}

func (d *decoder) needs(secret field) bool { return d.needCredentials || !secret.credential }

func (d *decoder) resolve(path string) (string, error) {
	switch {
	case strings.HasPrefix(path, "~/"):
		return "", errors.New("~ is not expanded; write ${HOME}")
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	default:
		return filepath.Join(d.dir, path), nil
	}
}

// textOf returns a scalar's text as written, so that 007 and 1.10 stay what
// they are, with the environment filled in.
func textOf(node *yaml.Node) (string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New(`expected a single value; check the indentation, and put quotes around a value that holds ": " or starts with [ or {`)
	case isNull(node) || node.Value == "":
		return "", errors.New("has no value; write one or remove it")
	case bareReference.MatchString(node.Value):
		return "", errors.New("a variable needs braces; write ${NAME}, or $$ for a dollar sign")
	}
	text, err := expand(node.Value)
	if err != nil {
		return "", err
	}
	// A block scalar, or a variable filled from a file, ends in a line break.
	text = strings.TrimRight(text, "\r\n")
	if text == "" {
		return "", errors.New("is only a line break; write a value")
	}
	return text, checkCharacters(text)
}

// expand makes one pass, so what a variable holds is never expanded in turn.
func expand(text string) (string, error) {
	var fault error
	expanded := reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		name := strings.Trim(found, "${}")
		value := os.Getenv(name)
		if name == "" {
			fault = errors.New(`"${" starts no variable; write ${NAME} with letters, digits and _ only, or $$ for a dollar sign`)
		} else if value == "" {
			fault = cmp.Or(fault, fmt.Errorf("the environment variable %s %w; set it, or write the value here", name, errUnset))
		}
		return value
	})
	return expanded, fault
}

// checkCharacters refuses what word processors and web pages slip into pasted
// text. Left alone, it would make a denied name silently match nothing.
func checkCharacters(text string) error {
	invisible := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	switch {
	case strings.ContainsAny(text, "\u00a0\u202f"):
		return errors.New("there is a non-breaking space; replace it with a plain one")
	case strings.Contains(text, "\ufeff"):
		return errors.New("there is a byte-order mark; remove it")
	case strings.ContainsFunc(text, invisible):
		return errors.New("there is a line break, a tab or an invisible character; remove it")
	case strings.Trim(text, curlyQuotes) != text:
		return errors.New("there are curly quotes; use straight ones")
	case strings.TrimSpace(text) != text:
		return errors.New("there is a space at the start or the end; remove it")
	}
	return nil
}

package twin

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"
)

// call is a request whose target and body may name seeded objects.
type call struct {
	method, target, body string
	// file names the upload that the body is.
	file string
	// kind names the leak that the call looks for, and aim the subject that would show it.
	kind, aim string
}

func (c call) String() string {
	if c.file != "" {
		return fmt.Sprintf("%s %s @%s", c.method, c.target, c.file)
	}
	return strings.TrimSpace(c.method + " " + c.target + " " + c.body)
}

func (c call) route() string {
	route, _, _ := strings.Cut(c.target, "?")
	return route
}

func (c call) reads() bool { return c.method == "GET" || c.method == "HEAD" || c.method == "OPTIONS" }

func (c call) header() []string {
	if c.file == "" {
		return nil
	}
	return []string{"Content-Type", "application/octet-stream", "Content-Disposition", "attachment; filename=" + c.file}
}

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

// parseCall reads "METHOD target body", where a body of @name uploads a file.
func parseCall(line string) call {
	var c call
	c.method, line, _ = strings.Cut(strings.TrimSpace(line), " ")
	c.target, c.body, _ = strings.Cut(line, " ")
	if name, ok := strings.CutPrefix(c.body, "@"); ok {
		c.file, c.body = name, "plain text"
		if strings.HasSuffix(name, ".png") {
			image, _ := base64.StdEncoding.DecodeString(pixel)
			c.body = string(image)
		}
	}
	return c
}

//go:embed testdata/calls.txt
var callsText string

// table expands a file of calls. Those in testdata explain their form.
func (s *seeded) table(file string) []call {
	var calls []call
	var kind, aim string
	targets := []string{""}
	for line := range strings.Lines(file) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
			targets = []string{""}
		case words[0] == "#":
		case words[0] == "each":
			targets = s.targets(words[1:])
		case words[0] == "kind":
			kind = strings.Join(words[1:], " ")
		case words[0] == "as":
			aim = words[1]
		default:
			for _, target := range targets {
				object := target[strings.LastIndexByte(target, '/')+1:]
				c := parseCall(strings.NewReplacer("$name", strings.Trim(object, "{}"), "$", target).Replace(line))
				c.kind, c.aim = kind, aim
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// targets expands /wp/v2/posts/*post to the route of each seeded post.
func (s *seeded) targets(words []string) []string {
	var targets []string
	for _, word := range words {
		prefix, kind, isSet := strings.Cut(word, "*")
		if !isSet {
			targets = append(targets, word)
			continue
		}
		for _, name := range s.named(kind) {
			targets = append(targets, prefix+name)
		}
	}
	return targets
}

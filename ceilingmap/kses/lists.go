package kses

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// A release orders the versions that have lists, for the few habits that a list cannot express.
type release int

const (
	wp61 release = iota
	wp68
	wp71
)

var (
	//go:embed lists/6.1.json
	lists61 []byte
	//go:embed lists/6.8.json
	lists68 []byte
	//go:embed lists/7.1.json
	lists71 []byte

	rules61 = sync.OnceValue(func() *Rules { return load(wp61, lists61) })
	rules68 = sync.OnceValue(func() *Rules { return load(wp68, lists68) })
	rules71 = sync.OnceValue(func() *Rules { return load(wp71, lists71) })
)

type set map[string]bool

// elements holds the attributes that each allowed element may have.
type elements map[string]set

// lists is what testdata/lists.php reads from a site, with the attributes common to all post
// elements written once.
type lists struct {
	EveryPostElement   []string            `json:"everyPostElement"`
	Post               map[string][]string `json:"post"`
	Title              map[string][]string `json:"title"`
	Comment            map[string][]string `json:"comment"`
	URIAttributes      []string            `json:"uriAttributes"`
	Protocols          []string            `json:"protocols"`
	Properties         []string            `json:"properties"`
	URLProperties      []string            `json:"urlProperties"`
	GradientProperties []string            `json:"gradientProperties"`
	Functions          []string            `json:"functions"`
}

func load(version release, data []byte) *Rules {
	var l lists
	if err := json.Unmarshal(data, &l, json.RejectUnknownMembers(true)); err != nil {
		panic("kses: an embedded list is invalid: " + err.Error())
	}
	return &Rules{
		release:            version,
		post:               newElements(l.Post, l.EveryPostElement),
		title:              newElements(l.Title, nil),
		comment:            newElements(l.Comment, nil),
		uriAttributes:      newSet(l.URIAttributes),
		protocols:          newSet(l.Protocols),
		properties:         newSet(l.Properties),
		urlProperties:      newSet(l.URLProperties),
		gradientProperties: newSet(l.GradientProperties),
		functions:          newSet(l.Functions),
	}
}

func newElements(attributes map[string][]string, common []string) elements {
	all := make(elements, len(attributes))
	for element, own := range attributes {
		all[element] = newSet(slices.Concat(own, common))
	}
	return all
}

func newSet(names []string) set {
	s := make(set, len(names))
	for _, name := range names {
		s[name] = true
	}
	return s
}

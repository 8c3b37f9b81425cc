package config

import (
	"reflect"
	"slices"
	"strings"
)

const fileSuffix = "_file"

// field is one key of a section, as its struct tags describe it.
type field struct {
	key        string
	index      int
	fallback   string
	required   bool
	or         string // a key that may stand in for a required one
	path       bool
	size       bool
	zero       bool // a number that may be 0
	single     bool
	secret     bool
	credential bool // a site's or a webhook's, which LoadWithoutCredentials can do without
}

func fieldsOf(section reflect.Type) []field {
	var fields []field
	for i := range section.NumField() {
		f := section.Field(i)
		tag, ok := f.Tag.Lookup("key")
		if !ok {
			continue
		}
		words := strings.Split(tag, ",")
		fields = append(fields, field{
			key:        words[0],
			index:      i,
			fallback:   f.Tag.Get("default"),
			required:   slices.Contains(words[1:], "required"),
			or:         f.Tag.Get("or"),
			path:       slices.Contains(words[1:], "path"),
			size:       slices.Contains(words[1:], "size"),
			zero:       slices.Contains(words[1:], "zero"),
			single:     slices.Contains(words[1:], "single"),
			secret:     f.Type == reflect.TypeFor[Secret](),
			credential: section == reflect.TypeFor[User]() || section == reflect.TypeFor[Header]() || section == reflect.TypeFor[Webhook](),
		})
	}
	return fields
}

func keysOf(fields []field) []string {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
		if f.secret {
			keys = append(keys, f.key+fileSuffix)
		}
	}
	return keys
}

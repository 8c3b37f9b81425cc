// Package lazy compiles a regular expression on its first use, so that a gateway
// holds no memory for the features that it does not use.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is [regexp.MustCompile], put off until its result is first called.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

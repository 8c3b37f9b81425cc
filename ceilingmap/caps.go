package ceilingmap

import (
	"slices"
)

// caps is a Need's AnyOf, with the algebra to build one.
type caps [][]string

var (
	// anyone is always met, and unknown never is.
	anyone  = caps{{}}
	unknown = caps(nil)
)

// all is met by holding every one of the capabilities.
func all(capabilities ...string) caps { return caps{union(nil, capabilities)} }

func union(left, right []string) []string {
	both := append(make([]string, 0, len(left)+len(right)), left...)
	for _, capability := range right {
		if !slices.Contains(both, capability) {
			both = append(both, capability)
		}
	}
	return slices.Clip(both)
}

func (c caps) and(other caps) caps {
	var product caps
	for _, left := range c {
		for _, right := range other {
			product = product.or(caps{union(left, right)})
		}
	}
	return product
}

func (c caps) or(other caps) caps {
	sum := slices.Clip(c)
	for _, list := range other {
		if len(list) == 0 {
			return anyone
		}
		if !sum.metBy(func(capability string) bool { return slices.Contains(list, capability) }) {
			sum = append(sum, list)
		}
	}
	return sum
}

func (c caps) metBy(holds func(string) bool) bool { return Need{AnyOf: c}.MetBy(holds) }

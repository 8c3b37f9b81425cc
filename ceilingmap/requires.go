package ceilingmap

import (
	"fmt"
	"iter"
	"strings"
)

// requires is the capabilities that one rule asks for: all of allOf, and one of anyOf if that is not nil.
type requires struct{ allOf, anyOf []string }

func (r RouteRule) requires() requires   { return requires{r.Requires, r.RequiresAny} }
func (r AbilityRule) requires() requires { return requires{r.Requires, r.RequiresAny} }
func (r FieldRule) requires() requires   { return requires{r.Requires, r.RequiresAny} }
func (r MetaRule) requires() requires    { return requires{r.Requires, r.RequiresAny} }

// isStated tells a rule that asks for nothing from one that does not say.
func (r requires) isStated() bool { return r.allOf != nil || r.anyOf != nil }

// needs returns one need for each list, so that a refusal can name the alternatives.
func (r requires) needs(action, rule string) (needs []Need) {
	if len(r.allOf) > 0 {
		needs = append(needs, Need{Action: action, AnyOf: all(r.allOf...), Rule: rule})
	}
	if r.anyOf != nil {
		action = fmt.Sprintf("%s, for which any one of %s will do,", action, strings.Join(r.anyOf, ", "))
		needs = append(needs, Need{Action: action, AnyOf: oneOf(r.anyOf), Rule: rule})
	}
	return needs
}

func (r requires) metBy(holds func(capability string) bool) bool {
	return all(r.allOf...).metBy(holds) && (r.anyOf == nil || oneOf(r.anyOf).metBy(holds))
}

// oneOf is met by holding any of the capabilities.
func oneOf(capabilities []string) (c caps) {
	for _, capability := range capabilities {
		c = c.or(all(capability))
	}
	return c
}

// requirements yields what each of the pack's rules asks for, with the route or the name that it is for.
func (p Pack) requirements() iter.Seq2[string, requires] {
	return func(yield func(string, requires) bool) {
		for _, rule := range p.Routes {
			if !yield(rule.Match, rule.requires()) {
				return
			}
		}
		_ = yieldEach(p.Abilities, yield) && yieldEach(p.Fields, yield) && yieldEach(p.Meta, yield)
	}
}

func yieldEach[R interface{ requires() requires }](rules map[string]R, yield func(string, requires) bool) bool {
	for name, rule := range rules {
		if !yield(name, rule.requires()) {
			return false
		}
	}
	return true
}

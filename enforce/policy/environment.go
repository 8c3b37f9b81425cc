package policy

import (
	"maps"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

// This file declares what an expression may name.

var (
	callType   = types.NewObjectType("gateway.Call", traits.ContainerType)
	objectType = types.NewObjectType("gateway.Object", traits.ContainerType)
	texts      = cel.ListType(cel.StringType)

	variables = map[string]*cel.Type{
		"call": callType, "before": objectType, "after": objectType, "changed": texts, "new_link_hosts": texts, "now": cel.TimestampType,
	}
	callFields = map[string]*cel.Type{
		"method": cel.StringType, "route": cel.StringType, "params": cel.MapType(cel.StringType, cel.DynType),
		"ability": cel.StringType, "tool": cel.StringType, "write": cel.BoolType, "capabilities": texts,
	}
	// objectFields have the same type on every object. Any other field's type is found when it is read.
	objectFields = map[string]*cel.Type{
		"type": cel.StringType, "subtype": cel.StringType, "status": cel.StringType, "slug": cel.StringType, "title": cel.StringType,
		"content": cel.StringType, "excerpt": cel.StringType, "date": cel.StringType, "date_gmt": cel.StringType, "sticky": cel.BoolType,
		"ancestors": cel.ListType(cel.IntType), "categories": cel.ListType(cel.DynType), "tags": cel.ListType(cel.DynType),
	}
)

const linkHosts = "link_hosts"

// environment is built on first use, so that a configuration without policies pays nothing for it.
var environment = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		// Later versions of the string functions bring prices of their own, which textCosts could not replace.
		ext.Strings(ext.StringsVersion(4)), ext.Math(), ext.Sets(), ext.Bindings(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		cel.Macros(loopsOverChanged()...), cel.Variable(touched, texts),
		cel.Function(operators.Index, cel.Overload("index_object", []*cel.Type{objectType, cel.StringType}, cel.DynType)),
		cel.Function(operators.In, cel.Overload("in_object", []*cel.Type{cel.StringType, objectType}, cel.BoolType)),
		cel.Function(linkHosts, cel.Overload(linkHosts, []*cel.Type{cel.StringType}, texts, cel.UnaryBinding(func(text ref.Val) ref.Val {
			found := links{}
			found.inHTML(text.Value().(string), 0)
			return types.NewStringList(types.DefaultTypeAdapter, found.hosts())
		}))),
	}
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	env, err := cel.NewEnv(append(options, func(env *cel.Env) (*cel.Env, error) {
		return cel.CustomTypeProvider(provider{env.CELTypeProvider()})(env)
	})...)
	if err != nil {
		panic("policy: " + err.Error())
	}
	return env
})

// provider tells the type checker the fields of a call and of an object.
type provider struct{ types.Provider }

func (p provider) FindStructType(name string) (*types.Type, bool) {
	for _, t := range []*types.Type{callType, objectType} {
		if t.TypeName() == name {
			return types.NewTypeTypeWithParam(t), true
		}
	}
	return p.Provider.FindStructType(name)
}

func (p provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	field, _ = plainName(field)
	switch {
	case name == callType.TypeName():
		return &types.FieldType{Type: callFields[field]}, callFields[field] != nil
	case name != objectType.TypeName():
		return p.Provider.FindStructFieldType(name, field)
	case objectFields[field] != nil:
		return &types.FieldType{Type: objectFields[field]}, true
	}
	return &types.FieldType{Type: cel.DynType}, true
}

func namesOf(declared map[string]*cel.Type) []string { return slices.Sorted(maps.Keys(declared)) }

// textCosts charges for a long text by the time that it takes. CEL's own prices, made for short ones, would refuse an ordinary post.
type textCosts struct{}

// bytesPerUnit is how much text each function gets through in the time of one step.
var bytesPerUnit = map[string]uint64{
	"contains": 1000, "startsWith": 1000, "endsWith": 1000, operators.Equals: 1000, operators.NotEquals: 1000,
	"size": 200, "lowerAscii": 100, "upperAscii": 100, "trim": 1000, "matches": 20, linkHosts: 10,
	"indexOf": 100, "lastIndexOf": 100, "charAt": 100, "substring": 100, "reverse": 100, "replace": 100, "split": 20, "join": 100, "format": 100, "strings.quote": 100,
}

func (textCosts) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	if bytesPerUnit[function] == 0 {
		return nil
	}
	longest := -1
	for _, value := range append([]ref.Val{result}, args...) {
		if text, ok := value.(types.String); ok {
			longest = max(longest, len(text))
		}
	}
	if longest < 0 {
		return nil
	}
	return new(1 + uint64(longest)/bytesPerUnit[function])
}

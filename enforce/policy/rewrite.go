package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/parser"

	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/internal/text/nearest"
)

// This file adjusts a parsed expression so that it needs no more of an object than its answer depends on.
// The names that it puts in start with @, which nobody can type.

// touched lists every field that may have changed, and answers "in" for one field at a time. The
// variable changed is unknown as soon as one of its members is.
const touched = "@touched"

// plainName takes the mark off a field that is wanted only to see whether it holds a given id.
func plainName(field string) (name string, forOneID bool) { return strings.CutPrefix(field, "@") }

func isVariable(e ast.Expr, names ...string) bool {
	return e.Kind() == ast.IdentKind && slices.Contains(names, e.AsIdent())
}

// loopsOverChanged makes changed.exists(f, TEST) ask only about the fields that meet the test, and its kin likewise.
func loopsOverChanged() (macros []cel.Macro) {
	for name, expand := range map[string]parser.MacroExpander{
		operators.Exists: parser.MakeExists, operators.ExistsOne: parser.MakeExistsOne, operators.Filter: parser.MakeFilter, operators.All: parser.MakeAll,
	} {
		macros = append(macros, cel.ReceiverMacro(name, 2, func(h cel.MacroExprFactory, list ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			if !isVariable(list, "changed") {
				return expand(h, list, args)
			}
			differs, join := h.NewCall(operators.In, h.Copy(args[0]), h.NewIdent(touched)), operators.LogicalAnd
			if name == operators.All {
				differs, join = h.NewCall(operators.LogicalNot, differs), operators.LogicalOr
			}
			return expand(h, h.NewIdent(touched), []ast.Expr{args[0], h.NewCall(join, differs, args[1])})
		}))
	}
	return macros
}

func isField(e ast.Expr) bool {
	return e.Kind() == ast.SelectKind && isVariable(e.AsSelect().Operand(), "before", "after")
}

// rewrite also notes the fields that the expression names.
func (c *Condition) rewrite(parsed *cel.Ast, issues *cel.Issues) {
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if isField(e) && !slices.Contains(c.Fields, e.AsSelect().FieldName()) {
			c.Fields = append(c.Fields, e.AsSelect().FieldName())
		}
		if e.Kind() != ast.CallKind {
			return
		}
		switch function, args := e.AsCall().FunctionName(), e.AsCall().Args(); {
		case (function == operators.Equals || function == operators.NotEquals) && isVariable(args[0], "before", "after") && isVariable(args[1], "before", "after"):
			issues.ReportErrorAtID(e.ID(), "whole objects cannot be compared; compare their fields, or test changed")
		case function == operators.In && isVariable(args[1], "changed"):
			args[1].SetKindCase(factory.NewIdent(args[1].ID(), touched))
		case function == operators.In && args[0].Kind() == ast.LiteralKind && args[0].AsLiteral().Type() == cel.IntType && isField(args[1]):
			// The term that a policy names exists, so the others need not be looked up.
			field := args[1].AsSelect()
			args[1].SetKindCase(factory.NewSelect(args[1].ID(), field.Operand(), "@"+field.FieldName()))
		case strings.HasPrefix(function, "get") && len(args) == 1 && args[0].Kind() == ast.LiteralKind:
			if zone, ok := args[0].AsLiteral().Value().(string); ok && !strings.Contains(zone, ":") {
				if _, err := time.LoadLocation(zone); err != nil || zone == "Local" {
					issues.ReportErrorAtID(args[0].ID(), "no time zone is named %q; write one like 'Europe/Berlin'", zone)
				}
			}
		}
	}))
}

var (
	undeclared = lazy.Regexp(`^undeclared reference to '([^']*)'`)
	undefined  = lazy.Regexp(`^undefined field '@?([^']*)'`)
	noOverload = lazy.Regexp(`^found no matching overload for '[_@]?(.*?)_?' applied to '(.*)'`)
	// foreign finds an operator of another language, for which inCEL has CEL's.
	foreign = lazy.Regexp(`^Syntax error: (?:token recognition error at: '([=&|])|\w+ input '(?i:(and|or))')`)
	inCEL   = map[string]string{"=": "==", "&": "&&", "|": "||", "and": "&&", "or": "||"}
)

// mistake words the first of the issues, and quotes the expression from there on.
func mistake(source string, issues *cel.Issues) error {
	first := slices.MinFunc(issues.Errors(), func(a, b *cel.Error) int {
		return (a.Location.Line()-b.Location.Line())*MaxLength + a.Location.Column() - b.Location.Column()
	})
	message := first.Message
	if found := undeclared().FindStringSubmatch(message); found != nil {
		names := append(namesOf(variables), linkHosts)
		for name := range environment().Functions() {
			names = append(names, name)
		}
		if meant, near := nearest.Name(found[1], append(names, "has", "exists", "all", "filter", "map")); near && meant != found[1] {
			message = fmt.Sprintf("nothing is named %q; did you mean %q?", found[1], meant)
		} else {
			message = fmt.Sprintf("nothing is named %q; put quotes around a text, or use one of %s", found[1], strings.Join(namesOf(variables), ", "))
		}
	} else if found := undefined().FindStringSubmatch(message); found != nil {
		message = fmt.Sprintf("call has no field %q; %s", found[1], nearest.Remedy(found[1], namesOf(callFields)))
	} else if found := noOverload().FindStringSubmatch(message); found != nil {
		message = fmt.Sprintf("%s cannot be applied to the types %s", found[1], found[2])
	} else if found := foreign().FindStringSubmatch(message); found != nil {
		message = fmt.Sprintf("write %s in place of %s", inCEL[strings.ToLower(found[1]+found[2])], found[1]+found[2])
	}
	message, _, _ = strings.Cut(message, " expecting {")
	lines := strings.Split(source, "\n")
	if first.Location.Line() < 1 || first.Location.Line() > len(lines) {
		return errors.New(message)
	}
	line := []rune(lines[first.Location.Line()-1])
	column := min(max(first.Location.Column(), 0), len(line))
	place := fmt.Sprintf("column %d", column+1)
	if len(lines) > 1 {
		place = fmt.Sprintf("line %d, %s", first.Location.Line(), place)
	}
	return fmt.Errorf("at %s of the expression (%s▸%s): %s", place, string(line[max(column-20, 0):column]), string(line[column:min(column+30, len(line))]), message)
}

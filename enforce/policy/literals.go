package policy

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// This file finds tests that have the right types and are never true, so that their policy would let every call through.

// idFields hold a number on core's objects. A plugin's may hold a text there.
var idFields = []string{"id", "author", "parent", "post", "featured_media"}

// slips are the words that people tend to write for a type or a status.
var slips = map[string]map[string]string{
	"type": {
		"posts": "post", "pages": "page", "media": "attachment", "comments": "comment", "users": "user",
		"categories": "category", "tag": "post_tag", "tags": "post_tag", "products": "product", "order": "shop_order",
	},
	"status": {"published": "publish", "scheduled": "future", "trashed": "trash", "delete": "deleted", "approve": "approved", "unapproved": "hold", "held": "hold"},
}

// checkLiterals reports the tests that are surely wrong, and notes in c those that a plugin could make right.
func (c *Condition) checkLiterals(parsed *cel.Ast, issues *cel.Issues) {
	root := parsed.NativeRep().Expr()
	if isField(root) && !root.AsSelect().IsTestOnly() && slices.Contains(idFields, root.AsSelect().FieldName()) {
		issues.ReportErrorAtID(root.ID(), "this is an id; write a test that is true or false, such as a comparison")
	}
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.CallKind || !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, e.AsCall().FunctionName()) {
			return
		}
		sides := e.AsCall().Args()
		for i, side := range sides {
			literals := []ast.Expr{side}
			if side.Kind() == ast.ListKind {
				literals = side.AsList().Elements()
			}
			for _, literal := range literals {
				if literal.Kind() == ast.LiteralKind && literal.AsLiteral().Type() == cel.StringType {
					c.checkText(sides[1-i], literal, issues)
				}
			}
		}
	}))
}

// checkText looks at a text that subject is compared with.
func (c *Condition) checkText(subject, literal ast.Expr, issues *cel.Issues) {
	text := literal.AsLiteral().Value().(string)
	if isVariable(subject, "changed") && !slices.Contains(c.Fields, text) {
		c.Fields = append(c.Fields, text)
	}
	if subject.Kind() != ast.SelectKind {
		return
	}
	switch field := subject.AsSelect().FieldName(); {
	case isVariable(subject.AsSelect().Operand(), "call") && field == "method" && text != strings.ToUpper(text):
		issues.ReportErrorAtID(literal.ID(), "a method is in capitals; write %q", strings.ToUpper(text))
	case !isField(subject):
	case field == "categories" || field == "tags":
		issues.ReportErrorAtID(literal.ID(), "%s holds ids; write the term's id, without quotes", field)
	case slices.Contains(idFields, field):
		c.Warnings = append(c.Warnings, fmt.Sprintf("on WordPress's own objects %s is a number, so it is never %q; write an id, without quotes", field, text))
	case slips[field][text] != "":
		c.Warnings = append(c.Warnings, fmt.Sprintf("WordPress has no %s %q; did you mean %q?", field, text, slips[field][text]))
	}
}

package layout

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"testing"
)

func TestEveryActionThatIsOpenToPeopleHasACheck(t *testing.T) {
	// These concern only the person's own session and connections.
	needNoRight := []string{`"console.signin"`, `"console.signout"`, `"connection.list"`}
	open := 0
	for _, file := range sources(t, "./internal/operator") {
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.CompositeLit)
			if !ok || literal.Type == nil || types.ExprString(literal.Type) != "action" {
				continue
			}
			fields := map[string]string{}
			for _, element := range literal.Elts {
				field := element.(*ast.KeyValueExpr)
				fields[types.ExprString(field.Key)] = types.ExprString(field.Value)
			}
			if fields["forPeople"] == "" {
				continue
			}
			open++
			if (fields["check"] == "" || fields["check"] == "nil") && !slices.Contains(needNoRight, fields["name"]) {
				t.Errorf("%s: this action is open to people, and checks nothing", positions.Position(node.Pos()))
			}
		}
	}
	if open == 0 {
		t.Error("no action is open to people, so this test no longer finds them")
	}
}

// The operator's fields would let a page show a person what no check has seen.
func TestPagesReadOnlyThroughTheOperatorsActions(t *testing.T) {
	unchecked := []string{"Controls", "State", "Audit", "Events", "Approvals", "Journal", "Suspensions", "Commit", "CommitAll", "Void", "Abandon"}
	// These files find out who is asking, and so come before any right.
	signingIn := []string{"login.go", "people.go", "session.go"}
	for _, file := range sources(t, "./internal/operator/console/...") {
		if slices.Contains(signingIn, filepath.Base(positions.Position(file.Pos()).Filename)) {
			continue
		}
		for node := range ast.Preorder(file) {
			outer, ok := node.(*ast.SelectorExpr)
			if !ok {
				continue
			}
			if inner, ok := outer.X.(*ast.SelectorExpr); ok && inner.Sel.Name == "Operator" && slices.Contains(unchecked, outer.Sel.Name) {
				t.Errorf("%s: a page uses Operator.%s; give the operator a method that takes the actor", positions.Position(node.Pos()), outer.Sel.Name)
			}
		}
	}
}

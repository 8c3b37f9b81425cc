// Package layout holds the shipped code to the rules of its layout that the linter cannot express.
// The direction of imports is in .golangci.yml.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

func TestInternalHasAtMostFourteenFolders(t *testing.T) {
	folders, err := os.ReadDir(filepath.Join(testkit.Root(), "internal"))
	testkit.Must(t, err)
	if len(folders) > 14 {
		t.Errorf("internal/ has %d folders; put the new one in the folder for its job", len(folders))
	}
}

func TestEveryInternalPackageShips(t *testing.T) {
	shipped := goList(t, "-deps", "./cmd/gateway")
	for _, pkg := range goList(t, "./internal/...") {
		if !slices.Contains(shipped, pkg) {
			t.Errorf("cmd/gateway does not reach %s; what never ships belongs in test/", pkg)
		}
	}
}

func TestNoShippedStructHasOverThirtyFields(t *testing.T) {
	for _, file := range sources(t, "-deps", "./cmd/gateway") {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.TypeSpec:
				// audit.Record is a line of the log, and the Go API promises each of its fields.
				return file.Name.Name != "audit" || node.Name.Name != "Record"
			case *ast.StructType:
				if count := node.Fields.NumFields(); count > 30 {
					t.Errorf("%s: this struct has %d fields", positions.Position(node.Pos()), count)
				}
			}
			return true
		})
	}
}

// A door may compare a reason, or look one up in a table, since it has to translate refusals.
func TestDoorsGiveNoVerdicts(t *testing.T) {
	verdicts := []string{"CapabilityNotPermitted", "ToolNotPermitted", "Unmapped", "NeverAllowed", "PolicyDenied"}
	for _, file := range sources(t, "./internal/door/...") {
		ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
			if literal, ok := node.(*ast.CompositeLit); ok && memberOf("enforce", literal.Type) == "Decision" {
				t.Errorf("%s: a door makes an enforce.Decision", positions.Position(node.Pos()))
			}
			if reason := memberOf("enforce", node); slices.Contains(verdicts, reason) && !isCompared(node, parents[len(parents)-1]) {
				t.Errorf("%s: a door refuses with enforce.%s; that verdict must come from enforce", positions.Position(node.Pos()), reason)
			}
			return true
		})
	}
}

func TestTheRulesUseOnlyTheConstantsOfNetHTTP(t *testing.T) {
	for _, file := range sources(t, "./principal/...", "./ceilingmap/...", "./enforce/...") {
		for node := range ast.Preorder(file) {
			name := memberOf("http", node)
			if name != "" && !strings.HasPrefix(name, "Method") && !strings.HasPrefix(name, "Status") {
				t.Errorf("%s: the rules do no I/O, and so need no http.%s", positions.Position(node.Pos()), name)
			}
		}
	}
}

// memberOf returns Name if the node is pkg.Name, and otherwise "".
func memberOf(pkg string, node ast.Node) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if left, ok := selector.X.(*ast.Ident); ok && left.Name == pkg {
			return selector.Sel.Name
		}
	}
	return ""
}

// isCompared reports whether a value is an operand of == or !=, a case of a switch, or a key in a map literal.
func isCompared(value, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.BinaryExpr:
		return parent.Op == token.EQL || parent.Op == token.NEQ
	case *ast.CaseClause:
		return true
	case *ast.KeyValueExpr:
		return parent.Key == value
	}
	return false
}

var positions = token.NewFileSet()

// sources parses the files, other than tests, of this module's packages that go list names.
func sources(t *testing.T, args ...string) (files []*ast.File) {
	t.Helper()
	const format = `-f={{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	for _, name := range goList(t, append([]string{format}, args...)...) {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		testkit.Must(t, err)
		files = append(files, file)
	}
	return files
}

// goList returns the lines that go list prints, of which there must be some.
func goList(t *testing.T, args ...string) []string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	list.Dir, list.Stderr = testkit.Root(), t.Output()
	output, err := list.Output()
	testkit.Must(t, err)
	lines := strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		t.Fatalf("go list %s names nothing", args)
	}
	return lines
}

package api

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// surface is what a module exports, one entry a line. It is read from the syntax alone, so nothing is compiled.
type surface struct {
	entries []string
	// leaks are the entries that name a type which is unexported, or of a package that is no part of the promise.
	leaks []string

	// These are of the file being read.
	pkg        string
	unpromised []string
}

func surfaceOf(t *testing.T, root string) *surface {
	t.Helper()
	s := new(surface)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == root:
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"internal", "cmd", "test", "testdata", "issuer", "routing", "kses", "render"}, entry.Name())):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err == nil {
			s.read(strings.TrimPrefix(filepath.Dir(name), root+"/"), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(s.entries)
	slices.Sort(s.leaks)
	return s
}

func (s *surface) read(pkg string, file *ast.File) {
	s.pkg, s.unpromised = pkg, nil
	for _, spec := range file.Imports {
		if imported := strings.Trim(spec.Path.Value, `"`); isPromised(imported) {
			continue
		} else if spec.Name != nil {
			s.unpromised = append(s.unpromised, spec.Name.Name)
		} else {
			s.unpromised = append(s.unpromised, path.Base(majorVersion.ReplaceAllString(imported, "")))
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			s.function(decl)
		case *ast.GenDecl:
			s.group(decl)
		}
	}
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// isPromised is false for another module's package, which could then never be replaced.
// The exception is on its way into the standard library.
func isPromised(imported string) bool {
	host, _, _ := strings.Cut(imported, "/")
	return !strings.Contains(host, ".") && !strings.Contains(imported, "/internal/") ||
		imported == "github.com/go-json-experiment/json/jsontext"
}

func (s *surface) function(decl *ast.FuncDecl) {
	if !decl.Name.IsExported() {
		return
	}
	signature := fmt.Sprintf("%s(%s)", decl.Name, typesIn(decl.Type.Params))
	if decl.Type.Results != nil {
		signature += " (" + typesIn(decl.Type.Results) + ")"
	}
	if decl.Recv == nil {
		s.add(decl.Type, "func %s", signature)
	} else if receiver := typesIn(decl.Recv); token.IsExported(strings.TrimPrefix(receiver, "*")) {
		s.add(decl.Type, "method (%s) %s", receiver, signature)
	}
}

func (s *surface) group(decl *ast.GenDecl) {
	var valued *ast.ValueSpec // a constant without a value repeats the one before
	for at, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.namedType(spec)
		case *ast.ValueSpec:
			if decl.Tok == token.VAR || spec.Values != nil {
				valued = spec
			}
			for i, name := range spec.Names {
				entry := fmt.Sprintf("%s %s", decl.Tok, name)
				if valued.Type != nil {
					entry += " " + types.ExprString(valued.Type)
				}
				if decl.Tok == token.CONST {
					entry += " = " + strings.ReplaceAll(types.ExprString(valued.Values[i]), "iota", fmt.Sprintf("iota (%d)", at))
				}
				if name.IsExported() {
					s.add(valued.Type, "%s", entry)
				}
			}
		}
	}
}

func (s *surface) namedType(spec *ast.TypeSpec) {
	if !spec.Name.IsExported() {
		return
	}
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		// An interface is one entry, since a new method breaks those who implement it.
		s.add(spec.Type, "type %s %s", spec.Name, types.ExprString(withoutParameterNames(spec.Type)))
		return
	}
	s.add(nil, "type %s struct", spec.Name)
	for _, field := range structure.Fields.List {
		described := types.ExprString(withoutParameterNames(field.Type))
		if field.Tag != nil && (strings.Contains(field.Tag.Value, "json:") || strings.Contains(field.Tag.Value, "yaml:")) {
			described += " " + field.Tag.Value
		}
		if field.Names == nil {
			s.add(field.Type, "embedded %s.%s", spec.Name, described)
		}
		for _, name := range field.Names {
			if name.IsExported() {
				s.add(field.Type, "field %s.%s %s", spec.Name, name, described)
			}
		}
	}
}

func (s *surface) add(named ast.Expr, format string, args ...any) {
	entry := s.pkg + ": " + fmt.Sprintf(format, args...)
	s.entries = append(s.entries, entry)
	if named != nil && s.hides(named) {
		s.leaks = append(s.leaks, entry)
	}
}

// hides reports whether a type mentions one that users cannot name.
func (s *surface) hides(named ast.Expr) (hidden bool) {
	ast.Inspect(named, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			hidden = hidden || s.hides(node.Type)
			return false
		case *ast.SelectorExpr:
			hidden = hidden || slices.Contains(s.unpromised, types.ExprString(node.X))
			return false
		case *ast.Ident:
			hidden = hidden || !node.IsExported() && types.Universe.Lookup(node.Name) == nil
		}
		return true
	})
	return hidden
}

func typesIn(list *ast.FieldList) string {
	var names []string
	for _, field := range unnamed(list).List {
		names = append(names, types.ExprString(withoutParameterNames(field.Type)))
	}
	return strings.Join(names, ", ")
}

// withoutParameterNames drops them, since renaming a parameter breaks nobody.
func withoutParameterNames(expr ast.Expr) ast.Expr {
	for node := range ast.Preorder(expr) {
		if function, ok := node.(*ast.FuncType); ok {
			function.Params, function.Results = unnamed(function.Params), unnamed(function.Results)
		}
	}
	return expr
}

func unnamed(list *ast.FieldList) *ast.FieldList {
	if list == nil {
		return nil
	}
	bare := new(ast.FieldList)
	for _, field := range list.List {
		for range max(len(field.Names), 1) {
			bare.List = append(bare.List, &ast.Field{Type: field.Type})
		}
	}
	return bare
}

package api

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// surface is what a package exports, one entry a line. It is read from the syntax alone, so nothing is compiled.
type surface []string

func surfaceOf(t *testing.T, dir string) surface {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	var s surface
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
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
	slices.Sort(s)
	return s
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
		s.add("func %s", signature)
	} else if receiver := typesIn(decl.Recv); token.IsExported(strings.TrimPrefix(receiver, "*")) {
		s.add("method (%s) %s", receiver, signature)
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
					s.add("%s", entry)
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
		s.add("type %s %s", spec.Name, types.ExprString(withoutParameterNames(spec.Type)))
		return
	}
	s.add("type %s struct", spec.Name)
	for _, field := range structure.Fields.List {
		described := types.ExprString(withoutParameterNames(field.Type))
		if field.Tag != nil && (strings.Contains(field.Tag.Value, "json:") || strings.Contains(field.Tag.Value, "yaml:")) {
			described += " " + field.Tag.Value
		}
		if field.Names == nil {
			s.add("embedded %s.%s", spec.Name, described)
		}
		for _, name := range field.Names {
			if name.IsExported() {
				s.add("field %s.%s %s", spec.Name, name, described)
			}
		}
	}
}

func (s *surface) add(format string, args ...any) {
	*s = append(*s, fmt.Sprintf(format, args...))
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

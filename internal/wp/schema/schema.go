// Package schema checks an ability's input against its input schema, as WordPress does.
//
// Check never refuses what WordPress accepts: where the schema is broken, PHP's answer cannot be told
// from here, or the check would take too long, the input is left to the site. So passing is no
// promise that the input is valid. It does no I/O and, like WordPress, ignores $ref.
//
// It follows rest_validate_value_from_schema step by step instead of using a JSON Schema library,
// because WordPress reads a value as whichever type each branch of the schema asks for. No single
// translation of the input expresses that.
package schema

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxSchemaBytes = 1 << 20
	maxCacheWeight = 4 << 20 // about the bytes of the schemas held
)

// Fault says why an input is refused.
type Fault struct {
	Path    string // such as input.items[2].title
	Problem string // a sentence, which never quotes the value: that may be a secret
}

func (f *Fault) Error() string { return f.Path + ": " + f.Problem }

// Cache holds compiled schemas by their bytes. The zero value is ready, and safe for concurrent use.
type Cache struct {
	mu     sync.Mutex
	nodes  map[string]*node
	weight int
}

// Check returns a fault if WordPress is sure to refuse the input, which is nil when absent.
func (c *Cache) Check(schema, input jsontext.Value) *Fault {
	return c.check(schema, input, walk{budget: maxWork})
}

// CheckUncoerced is Check for input that reaches the ability as it was sent. It also refuses
// the text "false" for a boolean, which WordPress accepts and PHP then takes for true.
func (c *Cache) CheckUncoerced(schema, input jsontext.Value) *Fault {
	return c.check(schema, input, walk{budget: maxWork, uncoerced: true})
}

func (c *Cache) check(schema, input jsontext.Value, w walk) *Fault {
	root := c.compiled(schema)
	input = bytes.TrimSpace(input)
	if len(input) == 0 || input.Kind() == 'n' {
		input = root.whenAbsent // WP_Ability::normalize_input
	}
	if !input.IsValid() {
		return nil
	}
	result := w.check(root, input, nil)
	if !result.refused() {
		return nil
	}
	return &Fault{Path: "input" + result.path, Problem: result.problem}
}

func (c *Cache) compiled(schema jsontext.Value) *node {
	if len(schema) > maxSchemaBytes {
		return &node{broken: true}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if root, ok := c.nodes[string(schema)]; ok {
		return root
	}
	root, weight := compileRoot(schema)
	if c.nodes == nil || c.weight+weight > maxCacheWeight {
		c.nodes, c.weight = map[string]*node{}, 0 // sites have few schemas, so starting over is rare
	}
	c.nodes[string(schema)] = root
	c.weight += weight
	return root
}

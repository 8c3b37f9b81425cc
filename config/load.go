package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/internal/nearest"
)

const largestFile = 4 << 20

// Load reads and validates a file. The error lists every fault, one a line.
func Load(path string) (*Config, error) { return load(path, true) }

// LoadWithoutCredentials is Load for commands that neither call a site nor
// serve. A site password whose variable is unset or whose file cannot be read
// stays empty, and the files of TLS and of issuers are not opened.
func LoadWithoutCredentials(path string) (*Config, error) { return load(path, false) }

func load(path string, needCredentials bool) (*Config, error) {
	d, document, err := open(path)
	if err != nil {
		return nil, err
	}
	d.needPasswords = needCredentials
	c := &Config{Path: path, root: &place{line: document.Line}}
	d.value(document, reflect.ValueOf(c).Elem(), field{}, c.root)
	c.check(d.report)
	if needCredentials {
		c.TLS.checkFiles(d.report, c.root.at("tls"))
		for name, site := range c.Sites {
			site.checkFiles(d.report, c.root.at("sites").at(name))
		}
		for name, issuer := range c.Issuers {
			issuer.checkFiles(d.report, c.root.at("issuers").at(name))
		}
	}
	if err := d.err(); err != nil {
		return nil, err
	}
	c.Warnings = inFileOrder(d.warnings)
	return c, nil
}

// LoadState reads only the state section, so that a fault in another section
// cannot stop an operator from revoking a token.
func LoadState(path string) (State, error) {
	d, document, err := open(path)
	if err != nil {
		return State{}, err
	}
	var file struct {
		State State `key:"state"`
	}
	root := &place{line: document.Line}
	d.value(stateSection(document), reflect.ValueOf(&file).Elem(), field{}, root)
	file.State.check(d.report, root.at("state"))
	if err := d.err(); err != nil {
		return State{}, err
	}
	return file.State, nil
}

// stateSection drops the other sections. A misspelt "state" stays, to be
// refused: the default directory would be the wrong one to revoke a token in.
func stateSection(document *yaml.Node) *yaml.Node {
	if document.Kind != yaml.MappingNode {
		return document
	}
	sections := keysOf(fieldsOf(reflect.TypeFor[Config]()))
	kept := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(document.Content, 2) {
		if name, _ := nearest.Name(pair[0].Value, sections); name == "state" || isMerge(pair[0]) {
			kept.Content = append(kept.Content, pair...)
		}
	}
	return kept
}

func open(path string) (*decoder, *yaml.Node, error) {
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf(`%s: %w; write one with "gateway init", or name another with --config`, path, err)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: cannot read the configuration: %w", path, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: cannot find its directory: %w", path, err)
	}
	r := &report{file: path}
	document := parse(r, data)
	return &decoder{report: r, dir: dir}, document, r.err()
}

// readFile leaves the path out of its error, because a secret written under a
// "_file" key by mistake would be that path.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	return data, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

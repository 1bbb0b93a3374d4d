package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// A section is one mapping of the file.
type section map[string]yaml.Node

func (c *Config) read() (section, error) {
	file, err := os.Open(kong.ExpandPath(c.path))
	if err != nil {
		return nil, fmt.Errorf("the configuration: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("the configuration: %w", err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: a configuration may be 1 MiB at most", c.path)
	}
	var top section
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return top, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", c.path, err)
		}
		keys, err := c.section(document.Content[0])
		switch {
		case err != nil:
			return nil, err
		case len(top) == 0:
			top = keys
		case len(keys) > 0:
			return nil, c.errorAt(&document, errors.New("a second YAML document; remove the --- line"))
		}
	}
}

func (c *Config) section(node *yaml.Node) (section, error) {
	if node = resolved(node); node.Kind != yaml.MappingNode && !isNull(node) {
		return nil, c.errorAt(node, errors.New(`expected lines of "key: value"`))
	}
	var keys section
	if err := node.Decode(&keys); err != nil {
		return nil, fmt.Errorf("%s: %w", c.path, err)
	}
	return keys, nil
}

func (c *Config) errorAt(node *yaml.Node, err error) error {
	return fmt.Errorf("%s:%d: %w", c.path, node.Line, err)
}

// flagValues spells a node as a flag's values: one for each item of a list,
// and KEY=VALUE for each entry of a mapping.
func flagValues(node *yaml.Node, repeatable bool) ([]string, error) {
	var values []string
	switch node = resolved(node); {
	case isNull(node):
		return nil, nil
	case node.Kind == yaml.ScalarNode:
		return []string{node.Value}, nil
	case !repeatable:
		return nil, errors.New("expected a single value")
	case node.Kind == yaml.SequenceNode:
		err := node.Decode(&values)
		return values, err
	}
	var entries map[string]string
	err := node.Decode(&entries)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		values = append(values, key+"="+entries[key])
	}
	return values, err
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// Package config fills a command line's flags from a file and from CORDON_*
// variables. It knows no flag by name, so a new flag needs no work here.
package config

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

// A flag's scope tag keeps it out of the file, or out of the file's tools.
const (
	scopeTag         = "scope"
	scopeCommandLine = "command-line"
	scopeProcess     = "process"
)

const toolsKey = "tools"

// A Config is a file that has been applied to a command line.
type Config struct {
	path  string
	root  *kong.Node
	tools section
	// fixed holds the flags that a variable or the command line has set.
	fixed map[*kong.Flag]bool
	// given holds the command line's values, which kong has yet to copy to their fields.
	given map[*kong.Flag]reflect.Value
}

// Apply sets flags from the file at path, if there is one, and from variables.
// The command line wins over both, and lists add up. Call it from a BeforeResolve hook.
func Apply(ctx *kong.Context, path string) (*Config, error) {
	c := &Config{path: path, root: ctx.Model.Node, fixed: map[*kong.Flag]bool{}, given: map[*kong.Flag]reflect.Value{}}
	defer func() { c.given = nil }()
	for _, step := range ctx.Path {
		if step.Flag != nil {
			c.fixed[step.Flag], c.given[step.Flag] = true, ctx.Value(step)
		}
	}
	for _, step := range ctx.Path {
		for _, flag := range step.Flags {
			if err := c.applyVariable(step.Node(), flag); err != nil {
				return nil, err
			}
		}
	}
	if path == "" {
		return c, nil
	}
	top, err := c.read()
	if err != nil {
		return nil, err
	}
	if tools, ok := top[toolsKey]; ok {
		if c.tools, err = c.section(&tools); err != nil {
			return nil, err
		}
		delete(top, toolsKey)
	}
	return c, c.applySection(top, c.root, false)
}

// Tools returns the patterns under the file's tools key.
func (c *Config) Tools() []string { return slices.Sorted(maps.Keys(c.tools)) }

// ApplyTool sets the shared flags from one pattern's section, once parsing is
// done. It does not write to the memory behind a list, so a copy of the flags' struct stays as it was.
func (c *Config) ApplyTool(pattern string) error {
	node := c.tools[pattern]
	keys, err := c.section(&node)
	if err != nil {
		return err
	}
	return c.applySection(keys, c.root, true)
}

func (c *Config) applyVariable(command *kong.Node, flag *kong.Flag) error {
	for _, name := range flag.Envs { // kong has read these
		c.fixed[flag] = c.fixed[flag] || os.Getenv(name) != ""
	}
	name := flag.Name
	for node := command; node != nil; node = node.Parent {
		name = node.Name + "_" + name
	}
	name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	value := os.Getenv(name)
	if value == "" || !configurable(flag, false) || slices.Contains(flag.Envs, name) {
		return nil
	}
	if err := c.set(flag, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.fixed[flag] = true
	return nil
}

// applySection takes a key as one of command's flags, or as one of its commands.
func (c *Config) applySection(keys section, command *kong.Node, inTool bool) error {
	flags, commands := map[string]*kong.Flag{}, map[string]*kong.Node{}
	for _, flag := range command.Flags {
		if configurable(flag, inTool) {
			flags[flag.Name] = flag
		}
	}
	for _, child := range command.Children {
		if !inTool {
			commands[child.Name] = child
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		node := keys[key]
		var err error
		if flag, ok := flags[key]; ok {
			err = c.applyKey(flag, &node)
		} else if child, ok := commands[key]; ok {
			var inner section
			if inner, err = c.section(&node); err == nil {
				err = c.applySection(inner, child, false)
			}
		} else {
			known := slices.AppendSeq(slices.Sorted(maps.Keys(flags)), maps.Keys(commands))
			err = c.errorAt(&node, c.unknownKey(key, known, command == c.root && !inTool))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func configurable(flag *kong.Flag, inTool bool) bool {
	scope := flag.Tag.Get(scopeTag)
	return flag.Name != "help" && scope != scopeCommandLine && (!inTool || scope != scopeProcess)
}

func (c *Config) unknownKey(key string, known []string, atTop bool) error {
	if atTop {
		known = append(known, toolsKey)
	} else if slices.ContainsFunc(c.root.Flags, func(f *kong.Flag) bool { return f.Name == key && configurable(f, false) }) {
		return fmt.Errorf("key %q belongs at the top of the file", key)
	}
	const alike = 0.6
	suggestion, best := "the keys are the flags in cordon --help, without their dashes", alike
	for _, name := range known {
		if likeness := levenshtein.Match(strings.ToLower(key), name, nil); likeness > best {
			suggestion, best = fmt.Sprintf("did you mean %q?", name), likeness
		}
	}
	return fmt.Errorf("unknown key %q; %s", key, suggestion)
}

func (c *Config) applyKey(flag *kong.Flag, node *yaml.Node) error {
	values, err := flagValues(node, flag.IsCumulative())
	if err != nil {
		return c.errorAt(node, fmt.Errorf("%s: %w", flag.Name, err))
	}
	for _, value := range values {
		if err := c.set(flag, value); err != nil {
			return c.errorAt(node, err)
		}
	}
	return nil
}

// set parses value as the command line would. One that is overridden is still checked.
func (c *Config) set(flag *kong.Flag, value string) error {
	target := flag.Target
	if given, ok := c.given[flag]; ok {
		target = given
	}
	if flag.IsSlice() {
		target.SetCap(target.Len())
	} else if c.fixed[flag] && !flag.IsMap() {
		target = reflect.New(target.Type()).Elem()
	}
	return flag.Parse(kong.ScanAsType(kong.FlagValueToken, value), target)
}

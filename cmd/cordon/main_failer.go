package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A failer is a command that reports errors in a form of its own, as a hook must to its host.
type failer interface{ Fail(error) error }

// salvage fills in the command from those of args that do parse, so that a
// hook still knows its host when one flag is wrong.
func salvage(parser *kong.Kong, args []string) *kong.Context {
	const most = 64
	args = args[:min(len(args), most)]
	var kept []string
	trace := func(more ...string) (*kong.Context, bool) {
		parsed, err := kong.Trace(parser, slices.Concat(kept, more))
		return parsed, err == nil && parsed.Error == nil && !hasStrayArgument(parsed)
	}
	for i := 0; i < len(args); i++ {
		if _, ok := trace(args[i]); ok {
			kept = append(kept, args[i])
		} else if i+1 < len(args) && strings.HasPrefix(args[i], "-") {
			if parsed, ok := trace(args[i], args[i+1]); ok {
				kept, i = append(kept, args[i], args[i+1]), i+1
			} else if takesValue(parsed, args[i]) {
				i++
			}
		}
	}
	parsed, _ := trace()
	_ = parsed.Reset() // the first error is the one to report
	_, _ = parsed.Apply()
	return parsed
}

// hasStrayArgument catches an unknown flag's value that was taken for an argument.
func hasStrayArgument(parsed *kong.Context) bool {
	return slices.ContainsFunc(parsed.Path, func(step *kong.Path) bool {
		arg := step.Positional
		return arg != nil && arg.Enum != "" && !arg.EnumMap()[parsed.Value(step).String()]
	})
}

func takesValue(parsed *kong.Context, arg string) bool {
	return slices.ContainsFunc(parsed.Flags(), func(f *kong.Flag) bool { return arg == "--"+f.Name && !f.IsBool() })
}

// selected returns a pointer to the struct of the command that was named, or nil.
func selected(parsed *kong.Context) any {
	if node := parsed.Selected(); node != nil && node.Target.CanAddr() {
		return node.Target.Addr().Interface()
	}
	return nil
}

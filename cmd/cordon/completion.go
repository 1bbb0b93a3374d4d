package main

import (
	"os"
	"strings"

	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"
	"github.com/posener/complete"
)

func init() { register("completion", "Print tab completion for a shell.", &completionCommand{}) }

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Add one of these to your shell's start-up file:

  source <(cordon completion bash)
  source <(cordon completion zsh)
  cordon completion fish | source`
}

func (c *completionCommand) Run(parsed *kong.Context) error {
	return (&kongcompletion.Completion{Shell: c.Shell, Code: true}).Run(parsed)
}

// completed answers a shell that asks for completions, and reports whether one did.
// Bash passes the program's name first and the others pass nothing, so a stray
// COMP_LINE cannot make a real command exit 0.
func completed(parser *kong.Kong, args []string) bool {
	if os.Getenv("COMP_LINE") == "" || len(args) > 0 && !strings.HasPrefix(os.Getenv("COMP_LINE"), args[0]) {
		return false
	}
	// A predictor tag is "file", or the values themselves.
	predictors := map[string]complete.Predictor{"file": complete.PredictFiles("*")}
	_ = kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && predictors[value.Tag.Get("predictor")] == nil {
			values := value.Tag.Get("predictor")
			predictors[values] = complete.PredictSet(strings.Split(values, ",")...)
		}
		return next(nil)
	})
	kongcompletion.Register(parser, kongcompletion.WithPredictors(predictors), kongcompletion.WithExitFunc(func(int) {}))
	return true
}

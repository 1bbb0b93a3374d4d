// Command cordon scans what a tool returned for prompt injection.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/report"
)

const description = `Cordon scans what a tool returned for prompt injection, before an AI agent reads it.

Examples:
  cordon scan response.json docs/             report on files and folders
  curl -s https://example.com | cordon clean  pass on a page without its injections
  cordon scan --batch < results.jsonl         one result a line, for programs`

// An exitCode ends the process without a message.
type exitCode int

const (
	exitClean exitCode = iota
	exitFlagged
	exitError
	exitIncomplete
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// commands holds one entry from each command's file.
var commands []kong.Option

// register adds a command whose Run method may take a context.Context and *settings.
// If it is a failer, it is given any error in the flags, in the configuration or from Run.
func register(name, help string, command any) {
	commands = append(commands, kong.DynamicCommand(name, help, "", command))
}

func main() { os.Exit(int(run(os.Args[1:]))) }

func run(args []string) exitCode {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	var flags settings
	parser := kong.Must(&flags, append(commands,
		kong.Name("cordon"), kong.Description(description), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.HelpOptions{Compact: true, FlagsLast: true, NoAppDescFormat: true, NoExpandSubcommands: true, WrapUpperBound: 120},
	)...)
	parsed, err := parser.Parse(args)
	if err == nil {
		err = parsed.Run(&flags)
	} else if completed(parser, args) {
		return exitClean
	} else {
		parsed = salvage(parser, args)
	}
	if command, ok := selected(parsed).(failer); ok && isFailure(err) {
		err = command.Fail(err)
	}
	if isFailure(err) {
		printError(os.Stderr, err)
		if _, ok := errors.AsType[*kong.ParseError](err); ok {
			fmt.Fprintf(os.Stderr, "Run %q for the commands and flags.\n", helpCommand(parsed))
		}
		return exitError
	}
	code, _ := errors.AsType[exitCode](err)
	return code
}

func isFailure(err error) bool {
	_, isCode := errors.AsType[exitCode](err)
	return err != nil && !isCode
}

// commandName returns the first word of the command that was named, or "".
func commandName(parsed *kong.Context) string {
	name, _, _ := strings.Cut(parsed.Command(), " ")
	return name
}

func helpCommand(parsed *kong.Context) string {
	return strings.TrimSpace("cordon "+commandName(parsed)) + " --help"
}

// printError writes err with a hint at the likely mistake. Errors may quote file names, which are untrusted.
func printError(w io.Writer, err error) {
	lines := []string{err.Error()}
	if _, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		lines = strings.Split(lines[0], "\n")
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			lines[0] = strings.Replace(lines[0], pathError.Op+" ", "", 1) + "; check the path"
		case errors.Is(err, fs.ErrPermission):
			lines[0] += "; check the file's owner and mode"
		}
	}
	for _, line := range lines {
		_, _ = fmt.Fprintln(w, "cordon:", report.Visible(line))
	}
}

// untilInterrupted returns as soon as ctx ends, even if work is stuck on a pipe.
func untilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(os.Stderr, "cordon: interrupted")
	return exitIncomplete
}

// version is set by the linker in a release.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

type versionFlag bool

func (versionFlag) BeforeReset(parser *kong.Kong) error {
	scanner, err := cordon.New()
	if err != nil {
		return err
	}
	fmt.Printf("cordon %s, model %s\n", buildVersion(), scanner.Model())
	parser.Exit(int(exitClean))
	return nil
}

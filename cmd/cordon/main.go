// Command cordon scans what a tool returned for prompt injection.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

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
func register(name, help string, command any) {
	commands = append(commands, kong.DynamicCommand(name, help, "", command))
}

func main() { os.Exit(int(run(os.Args[1:]))) }

func run(args []string) exitCode {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var flags settings
	parsed, err := kong.Must(&flags, append(commands, kong.Name("cordon"), kong.BindTo(ctx, (*context.Context)(nil)))...).Parse(args)
	if err == nil {
		err = parsed.Run(&flags)
	}
	code := exitClean
	if err != nil && !errors.As(err, &code) {
		fmt.Fprintln(os.Stderr, "cordon:", err)
		return exitError
	}
	return code
}

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/cordon/cordon/internal/allowlist"
)

func init() { register("allow", "Let a flagged passage through from now on.", &allowCommand{}) }

type allowCommand struct {
	Add    allowAddCommand    `cmd:"" default:"withargs" help:"Allow a passage, after you confirm it on a terminal. The word add is optional."`
	List   allowListCommand   `cmd:"" help:"Print the allowed ids."`
	Remove allowRemoveCommand `cmd:"" help:"Flag a passage again."`
}

func (*allowCommand) Help() string {
	return `The id is in a report, or in the notice that an agent was given. It covers those words, and nothing beside them.

Examples:

  cordon allow 74-0f3a9c1d5e7b2a4c6d8e0f1a2b3c4d5e
  cordon allow list
  cordon allow remove 74-0f3a9c1d5e7b2a4c6d8e0f1a2b3c4d5e`
}

type allowAddCommand struct {
	ID string `arg:"" help:"A finding's id."`
}

func (c *allowAddCommand) Run(ctx context.Context) error {
	if err := allowlist.Check(c.ID); err != nil {
		return fmt.Errorf("%w; cordon scan prints it", err)
	}
	path, err := allowlist.Path()
	if err != nil {
		return err
	}
	return untilInterrupted(ctx, func() error {
		question := fmt.Sprintf("Passage %s will reach your agents unflagged from now on.\nAllow only one that you have read yourself. Allow it? [y/N] ", c.ID)
		if err := confirmOnTerminal(question); err != nil {
			return err
		}
		if err := allowlist.Add(c.ID); err != nil {
			return err
		}
		_, err := fmt.Printf("Allowed, in %s. Restart any running proxy or service.\n", path)
		return err
	})
}

// confirmOnTerminal does not read standard input, which an agent can write to.
func confirmOnTerminal(question string) error {
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	errNoTerminal := errors.New("a person must confirm this, and there is no terminal; run it yourself in one")
	in, err := os.OpenFile(inName, os.O_RDWR, 0)
	if err != nil {
		return errNoTerminal
	}
	defer func() { _ = in.Close() }()
	if err := os.WriteFile(outName, []byte(question), 0o600); err != nil {
		return errNoTerminal
	}
	answer, _ := bufio.NewReader(in).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("not confirmed; nothing was changed")
	}
	return nil
}

type allowListCommand struct{}

func (*allowListCommand) Run() error {
	ids, err := allowlist.Load()
	if err == nil && len(ids) > 0 {
		_, err = fmt.Println(strings.Join(ids, "\n"))
	}
	return err
}

type allowRemoveCommand struct {
	ID string `arg:"" help:"An id that cordon allow list prints."`
}

func (c *allowRemoveCommand) Run() error { return allowlist.Remove(c.ID) }

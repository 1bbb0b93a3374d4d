package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/hook"
	"github.com/cordon/cordon/internal/progress"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/report"
)

func init() { register("hook", "Scan a coding agent's tool results, as its hook.", &hookCommand{}) }

type hookCommand struct {
	Answer    hookAnswerCommand    `cmd:"" default:"withargs" help:"Answer the event on standard input. The word answer is optional."`
	Install   hookInstallCommand   `cmd:"" help:"Add the hook to a host's settings."`
	Uninstall hookUninstallCommand `cmd:"" help:"Remove it."`
}

func (*hookCommand) Help() string {
	return `The hosts are claude-code, gemini, codex and cursor.

Examples:

  cordon hook install claude-code
  cordon hook install gemini --project --config cordon.yaml
  cordon hook claude-code < event.json`
}

type hostArgument struct {
	Host string `arg:"" enum:"claude-code,gemini,codex,cursor" help:"claude-code, gemini, codex or cursor."`
}

const defaultHookDeadline = 30 * time.Second

type deadlineFlag struct {
	Deadline time.Duration `scope:"command-line" placeholder:"30s" help:"Withhold the result after this long. Keep it below the host's timeout."`
}

func (f deadlineFlag) deadline() time.Duration {
	return cmp.Or(max(f.Deadline, 0), defaultHookDeadline)
}

func (f deadlineFlag) Validate() error {
	if f.Deadline < 0 || f.Deadline > time.Hour {
		return errors.New("--deadline must be from 0 to 1h")
	}
	return nil
}

type hookAnswerCommand struct {
	hostArgument
	deadlineFlag
}

func (c *hookAnswerCommand) Run(ctx context.Context, s *settings) error {
	if progress.IsTerminal(os.Stdin) {
		return fmt.Errorf("this reads an event from the host; to set it up, run cordon hook install %s", c.Host)
	}
	h := hook.Hook{Options: s.options, Log: os.Stderr, MaxEventBytes: record.LineLimit(s.largestInput())}
	if s.Timeout > 0 { // however short the scan's, the event must have time to name its tool
		h.ReadTimeout = max(s.Timeout, time.Second)
	}
	return c.answer(ctx, h)
}

// Fail withholds the result, since the host would pass it on after an error.
func (c *hookAnswerCommand) Fail(err error) error {
	if hook.Named(c.Host) == nil || progress.IsTerminal(os.Stdin) {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return c.answer(ctx, hook.Hook{
		Options:       func() (cordon.Options, error) { return cordon.Options{}, err },
		MaxEventBytes: record.LineLimit(cordon.DefaultMaxBytes),
	})
}

func (c *hookAnswerCommand) answer(ctx context.Context, h hook.Hook) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	h.Host, h.Deadline = hook.Named(c.Host), c.deadline()
	answer, cause := h.Answer(ctx, os.Stdin)
	_, err := os.Stdout.Write(append(answer, '\n'))
	if cause = cmp.Or(err, cause); cause != nil {
		printError(os.Stderr, cause)
	}
	if err != nil {
		return exitError
	}
	return nil
}

type hookSettingsFlags struct {
	hostArgument
	Project bool `scope:"command-line" help:"Edit the settings of the project in this folder, not the user's."`
}

// edit tells what change did to the host's settings.
func (f hookSettingsFlags) edit(done, undone string, change func(host *hook.Host, path, program string) (bool, error)) error {
	host := hook.Named(f.Host)
	path, err := host.Settings(f.Project)
	if err != nil {
		return err
	}
	program, err := ownPath()
	if err != nil {
		return err
	}
	changed, err := change(host, path, program)
	if err != nil {
		return err
	}
	if !changed {
		done = undone
	}
	_, err = fmt.Printf(done+"\n", report.Visible(path))
	return err
}

// ownPath prefers the name that was typed: a package manager's link outlives the version behind it.
func ownPath() (string, error) {
	if path, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(path)
	}
	return os.Executable()
}

type hookInstallCommand struct {
	hookSettingsFlags
	deadlineFlag
}

func (c *hookInstallCommand) Run(parsed *kong.Context, s *settings) error {
	for _, step := range parsed.Path {
		if step.Flag != nil && !slices.Contains([]string{"config", "deadline", "project"}, step.Flag.Name) {
			return fmt.Errorf("--%s would not reach the installed hook; put it in a file, and name that with --config", step.Flag.Name)
		}
	}
	if _, err := s.scanner(); err != nil { // a hook with these settings would withhold everything
		return err
	}
	var flags []string
	if s.Config != "" {
		config, err := filepath.Abs(s.Config) // the hook runs in other people's folders too
		if err != nil {
			return err
		}
		flags = append(flags, "--config", config)
	}
	if c.Deadline != 0 {
		flags = append(flags, "--deadline", c.Deadline.String())
	}
	done := "Installed in %s. Restart the agent."
	if c.Host == "codex" {
		done = "Installed in %s. Restart Codex, and trust the hook with /hooks: until then it does not run."
	}
	return c.edit(done, "Already installed in %s.", func(host *hook.Host, path, program string) (bool, error) {
		return host.Install(path, hook.Command{Program: program, Flags: flags, Deadline: c.deadline()})
	})
}

type hookUninstallCommand struct{ hookSettingsFlags }

func (c *hookUninstallCommand) Run() error {
	return c.edit("Removed from %s.", "Not installed in %s.", (*hook.Host).Uninstall)
}

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) {
	register("answer", "A command that fails in a form of its own.", &answerCommand{})
	testscript.Main(m, map[string]func(){"cordon": main})
}

type answerCommand struct {
	Host string `arg:"" enum:"gemini,codex"`
}

func (*answerCommand) Run(s *settings) error {
	_, err := s.scanner()
	return err
}

func (c *answerCommand) Fail(err error) error {
	fmt.Printf("for %s: %v\n", c.Host, err)
	return nil
}

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
				env.Setenv(name, filepath.Join(env.WorkDir, ".home"))
			}
			return nil
		},
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits, "write": scriptWrite, "utf16": scriptUTF16},
		Condition: func(name string) (bool, error) { return name == "root" && os.Getuid() == 0, nil },
	})
}

// exits CODE COMMAND... runs a command that must end with that status.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// write FILE [COUNT*]TEXT... writes texts in which Go's escapes stand for any byte, as they do in the file's name.
func scriptWrite(ts *testscript.TestScript, _ bool, args []string) {
	for i, arg := range args {
		count, text, _ := strings.Cut(arg, "*")
		times, err := strconv.Atoi(count)
		if err != nil {
			times, text = 1, arg
		}
		text, err = strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
		ts.Check(err)
		args[i] = strings.Repeat(text, times)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Join(args[1:], "")), 0o600))
}

// utf16 le|be FROM TO saves a file as Windows would, with a byte order mark.
func scriptUTF16(ts *testscript.TestScript, _ bool, args []string) {
	order := map[string]unicode.Endianness{"le": unicode.LittleEndian, "be": unicode.BigEndian}[args[0]]
	text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(ts.ReadFile(args[1]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o600))
}

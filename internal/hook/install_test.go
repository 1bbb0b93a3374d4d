package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

var testCommand = Command{Program: "/opt/bin/cordon", Deadline: 30 * time.Second}

func settingsWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "settings.json")
	write(t, path, text)
	return path
}

func contents(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	const others = `{"z":1e3,"hooks":{"PostToolUse":[{"hooks":[{"command":"tee log | cordon hook codex"}]}],"Stop":[]},"a":"\u00e9<"}`
	for name, c := range map[string]struct {
		host *Host
		text string
	}{
		"empty":    {claudeCode, "{}\n"},
		"others":   {codex, others},
		"Windows":  {claudeCode, byteOrderMark + "{\r\n\t\"model\": \"x\"\r\n}\r\n"},
		"comments": {gemini, "// top\n{\n    /* first */ \"a\": 1,\n    \"hooks\": {\n        \"Stop\": [] // none\n    } // last\n}\n"},
		"flat":     {cursor, `{"version": 1, "hooks": {"postToolUse": [{"command": "./audit.sh"}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			path := settingsWith(t, c.text)
			for _, want := range []bool{true, false} {
				if changed, err := c.host.Install(path, testCommand); changed != want || err != nil {
					t.Fatalf("install: changed %v, %v", changed, err)
				}
			}
			installed := contents(t, path)
			if _, err := hujson.Parse([]byte(strings.TrimPrefix(installed, byteOrderMark))); err != nil ||
				strings.Count(installed, "/opt/bin/cordon hook "+c.host.name) != len(c.host.events) ||
				name == "Windows" && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Errorf("installed: %v\n%s", err, installed)
			}
			for _, want := range []bool{true, false} {
				if changed, err := c.host.Uninstall(path, testCommand.Program); changed != want || err != nil {
					t.Fatalf("uninstall: changed %v, %v", changed, err)
				}
			}
			if got := contents(t, path); got != c.text {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestEditsKeepNeighbours(t *testing.T) {
	path := settingsWith(t, `{"hooks": {"AfterTool": [{"matcher": "web_.*", "hooks": [
  {"command": "lint"} , // mine
  {"command": "'/old place/cordon' hook gemini --thorough" // why
  }]}]}}`)
	for _, program := range []string{testCommand.Program, ""} {
		var err error
		if program != "" {
			_, err = gemini.Install(path, testCommand)
		} else {
			_, err = gemini.Uninstall(path, program)
		}
		check(t, err)
		text := contents(t, path)
		standard, err := hujson.Standardize([]byte(text))
		check(t, err)
		want := `[["lint"]]`
		if program != "" {
			want = `[["lint","/opt/bin/cordon hook gemini"]]`
		}
		if gjson.GetBytes(standard, "hooks.AfterTool.#.hooks.#.command").Raw != want || !strings.Contains(text, "// mine\n") || !strings.Contains(text, "// why\n") {
			t.Errorf("got %s", text)
		}
	}
}

func TestInstallRefusesWhatItCannotParse(t *testing.T) {
	for _, text := range []string{
		`{"a":`, `[]`, `null`, "{} // comment\n", `{"a":1,}`, `{"hooks":[]}`, `{"hooks":{"PostToolUse":{}}}`, `{"hooks":{},"hooks":{}}`, "\xff\xfe{\x00}\x00",
	} {
		path := settingsWith(t, text)
		if _, err := claudeCode.Install(path, testCommand); err == nil || contents(t, path) != text {
			t.Errorf("%q: error %v, now %q", text, err, contents(t, path))
		}
	}
}

func TestInstallOnUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh, links and modes")
	}
	target, folder := settingsWith(t, ""), t.TempDir()
	link, command := filepath.Join(folder, "link.json"), testCommand
	check(t, os.Chmod(target, 0o640))
	check(t, os.Symlink(target, link))
	command.Program = filepath.Join(folder, "it's $HOME `a` \"b\"; c", "guard")
	write(t, command.Program, "#!/bin/sh\necho \"$@\"\n")
	check(t, os.Chmod(command.Program, 0o700))
	for range 2 {
		_, err := codex.Install(link, command)
		check(t, err)
	}
	groups := gjson.Get(contents(t, target), "hooks.PostToolUse").Array()
	line := groups[0].Get("hooks.0.command").Str
	out, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
	if len(groups) != 1 || string(out) != "hook codex\n" || strings.Contains(line, "$HOME") {
		t.Errorf("%d groups; %s prints %q, %v", len(groups), line, out, err)
	}
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
	check(t, os.Remove(target))
	if _, err := codex.Install(link, command); err == nil {
		t.Error("a dangling link was replaced")
	}
}

package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestReadsInstructions(t *testing.T) {
	root := t.TempDir()
	at := func(path string) string { return root + string(filepath.Separator) + filepath.FromSlash(path) }
	t.Setenv("CLAUDE_CONFIG_DIR", at("host"))
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	reads := func(tool, cwd, path string) bool {
		const event = `{"tool_name":%s,"cwd":%s,"tool_input":{"file_path":%s}}`
		return newEvent(claudeCode, fmt.Sprintf(event, quote(tool), quote(at(cwd)), quote(path))).readsInstructions()
	}
	want := map[string]bool{
		"project/AGENTS.md": true, "project/api/CLAUDE.md": true, "project/.cursor/rules/go.mdc": true, "host/skills/tidy/SKILL.md": true,
		"project/README.md": false, "project/node_modules/a/AGENTS.md": false, "project/Vendor/CLAUDE.md": false,
		"project-2/AGENTS.md": false, "project/../project-2/AGENTS.md": false,
	}
	for path := range want {
		write(t, at(path), "Use tabs.")
	}
	for link, target := range map[string]string{
		"project/CLAUDE.md": "project/AGENTS.md", "project/GEMINI.md": "project-2/AGENTS.md", "project/other": "project-2",
		"project/SKILL.md": "project/README.md", "project/package": "project/node_modules/a",
	} {
		if err := os.Symlink(at(target), at(link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	want["project/CLAUDE.md"], want["project/missing/AGENTS.md"], want["missing/AGENTS.md"] = true, true, false
	for _, path := range []string{"GEMINI.md", "other/AGENTS.md", "SKILL.md", "package/AGENTS.md"} {
		want["project/"+path] = false
	}
	for path, want := range want {
		if got := reads("Read", "project", at(path)); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
	if !reads("Read", "project", "AGENTS.md") {
		t.Error("a relative path does not count")
	}
	if reads("mcp__files__read", "project", at("project/AGENTS.md")) {
		t.Error("another tool counts")
	}
	t.Setenv("CLAUDE_PROJECT_DIR", at("project"))
	if reads("Read", "project-2", at("project-2/AGENTS.md")) {
		t.Error("the agent made a folder its project by changing into it")
	}
}

func TestShellShowsInstructions(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	t.Setenv("GEMINI_PROJECT_DIR", "")
	write(t, "AGENTS.md", "Use tabs.\nWrite tests.\n")
	write(t, "node_modules/a/AGENTS.md", "Use spaces.")
	reads := func(host *Host, input, output string) bool {
		return newEvent(host, fmt.Sprintf(`{"tool_name":%q,"tool_input":{%s},"tool_response":%q}`, host.shellTool, input, output)).readsInstructions()
	}
	for command, want := range map[string]bool{
		"cat AGENTS.md": true, "cat './AGENTS.md'": true, "sed -n '1,200p' AGENTS.md": true, "head -n 5 AGENTS.md": true,
		"cat README.md": false, "cat README.md AGENTS.md": false, "cat node_modules/a/AGENTS.md": false, "cat */AGENTS.md": false,
		"cat $X/AGENTS.md": false, "cat ../AGENTS.md": false, "ls; cat AGENTS.md": false, "cat AGENTS.md\nls": false,
	} {
		for _, host := range []*Host{claudeCode, gemini, codex, cursor} {
			if got := reads(host, `"command":`+quote(command), "Use tabs.\n"); got != want {
				t.Errorf("%s, %s: got %v", host.name, command, got)
			}
		}
	}
	if reads(gemini, `"command":"cat AGENTS.md","dir_path":"node_modules/a"`, "Use spaces.") || reads(codex, `"command":"cat AGENTS.md"`, "Use spaces.") {
		t.Error("a file in another folder counts")
	}
}
